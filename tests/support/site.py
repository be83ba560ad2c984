"""A whole site in its own processes, started as a host starts it."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cache

import httpx
import psutil

from tests.support.command import nilm_arena
from tests.support.servers import free_port, wait_until


class Site:
    def __init__(self, folder, env=None, command=("serve",), program=(sys.executable, "-m", "nilm_cli")):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {"NILM_ARENA_DATA_DIR": str(folder / "data"), **(env or {})}
        self.command = [*program, *command, "--port", str(self.port)]
        self.token = cache(self._token)

    def __enter__(self):
        with (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                self.command, env=os.environ | self.env, cwd=self.folder, stdout=output, stderr=output
            )
        wait_until(
            lambda: self.process.poll() is not None or httpx.get(f"{self.url}/health/live/"),
            errors=httpx.TransportError,
        )
        assert self.process.poll() is None, self.output
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(30)

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def _token(self, user):
        done = nilm_arena("token", user, env=self.env)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def api(self, user=None):
        headers = {"Authorization": f"Bearer {self.token(user)}"} if user else {}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=120)

    def client_env(self, user):
        """The environment in which the command and the client speak to this site."""
        return {"NILM_ARENA_URL": self.url, "NILM_ARENA_TOKEN": self.token(user)}


class Worker:
    """`nilm-arena worker`, with temporary and data folders of its own unless `env` names them."""

    def __init__(self, folder, env, command=(sys.executable, "-m", "nilm_cli", "worker", "--slots", "1")):
        (folder / "tmp").mkdir(parents=True)
        self.folder, self.command = folder, command
        self.env = {"TMPDIR": str(folder / "tmp"), "NILM_ARENA_DATA_DIR": str(folder / "data"), **env}
        self.env["NILM_ARENA_LOG_LEVEL"] = "INFO"

    def __enter__(self):
        with (self.folder / "output").open("w") as output:
            self.process = psutil.Popen(
                self.command, env=os.environ | self.env, cwd=self.folder, stdout=output, stderr=output
            )
        found = wait_until(lambda: re.search(r"Worker (\S+) starts", self.output) or self.process.poll())
        assert self.process.poll() is None, self.output
        self.name = found[1]
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            self.process.resume()
            self.process.terminate()
        self.process.wait(60)

    @property
    def output(self):
        return (self.folder / "output").read_text()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def ok(response):
    assert response.is_success, response.text
    return response.json()


def make_benchmark(api, path, slug, protocol="stratified", **options):
    """Upload an event set as a public dataset, and make a benchmark of the same name on it."""
    ok(api.post("datasets/", data={"slug": slug, "public": True}, files={"file": path.read_bytes()}))
    return ok(api.post("benchmarks/", json={"slug": slug, "dataset": slug, "protocol": protocol, **options}))


def finished(api, entry, seconds=300):
    def ended():
        now = ok(api.get(f"submissions/{entry['id']}/"))
        return now if now["state"] not in ("queued", "running") else None

    return wait_until(ended, seconds)
