"""The child process: takes requests as lines of JSON, and exits the moment its standard input closes."""

import json
import os
import pkgutil
import queue
import sys
import threading
import traceback
from importlib import import_module
from pathlib import Path

from nilm_arena.full_disk import DISK_FULL, disk_is_full
from nilm_models.errors import InputError
from nilm_workers.compute import Json, Work


def main(warm: list[str]) -> None:
    # Libraries print, so the answers take the real standard output for themselves.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    def send(message: Json) -> None:
        answers.write(json.dumps(message, allow_nan=False) + "\n")

    requests: queue.SimpleQueue[Json] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    for module in warm:
        if requests.empty():
            import_module(module)
    while True:
        order = requests.get()
        try:
            compute = pkgutil.resolve_name(order["function"])
            send({"outcome": compute(order["request"], Work(Path(order["out"]), send))})
        except Exception as error:
            send(failure(error))


def failure(error: Exception) -> Json:
    """What the submitter is told. Unforeseen errors may quote data, so only the host's log gets their text."""
    trace = "".join(traceback.format_exception(error))
    if disk_is_full(error):
        return {"failure": DISK_FULL, "our_fault": True, "traceback": trace}
    if isinstance(error, InputError):
        # Postgres cannot store a NUL, which a message may quote from a damaged file.
        text = str(error).replace("\0", "").encode(errors="replace").decode()
        return {"failure": text, "our_fault": False}
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return {"failure": "The job ran out of memory. Try a smaller model or batch.", "our_fault": False}
    text = f"The job met an error of ours ({type(error).__name__}). The host's log has it."
    return {"failure": text, "our_fault": True, "traceback": trace}


def _listen(requests: "queue.SimpleQueue[Json]") -> None:
    for line in sys.stdin:
        requests.put(json.loads(line))
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])
