"""Naming the appliances in a user's recording."""

from contextlib import closing

from nilm_models.errors import InputError
from nilm_models.identification.identifying import identify
from nilm_models.models.saving import load_model
from nilm_models.names import MAX_NAME_LENGTH, tidy
from nilm_models.recordings import Detection, Reading, Recording
from nilm_models.recordings.readers import open_signal
from nilm_workers.compute import Json, Work
from nilm_workers.compute.uploads import lay_out


def identify_upload(request: Json, work: Work) -> Json:
    """The ``result``, or else the ``problem`` and what it ``asks`` for. Either comes with the channels' names."""
    reading, detection = Reading.parse(request["reading"]), Detection.parse(request["detection"])
    work.progress(0, "Opening")
    with closing(open_signal(lay_out({request["name"]: request["file"]}, work) / request["name"])) as signal:
        model = load_model(request["model"])
        outcome = {"channels": [tidy(name)[:MAX_NAME_LENGTH] for name in signal.names]}
        try:
            found = identify(
                Recording.of(signal, reading), model, detection=detection, progress=work.progress
            )
        except InputError as error:
            return outcome | {"problem": tidy(str(error)), "asks": error.field or ""}
    return outcome | {"result": found.model_dump()}
