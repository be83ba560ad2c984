"""Throw-away Postgres, Redis and S3 servers on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid

import httpx
import psycopg

from tests.support.needs import program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=120, errors=()):
    """The first true value of `condition()`. The given errors count as false."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := condition():
                return value
        except errors:
            pass
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.1)


def await_port(port):
    wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() or True, errors=OSError)


def query(database_url, sql, *parameters):
    with psycopg.connect(database_url, autocommit=True) as connection:
        return connection.execute(sql, parameters).fetchall()


class Server:
    stop_signal = signal.SIGTERM

    def __enter__(self):
        self.port, self.folder = free_port(), tempfile.mkdtemp(prefix="nilm-arena-server-")
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def prepare(self):
        pass

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(Server):
    stop_signal = signal.SIGINT

    def prepare(self):
        # First, since without it there is no such user, and some client packages have an initdb that cannot work.
        program("postgres")
        # Postgres refuses to run as root.
        self.options = {"cwd": self.folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:
            self.options["user"] = "postgres"
            shutil.chown(self.folder, "postgres")
        initdb = [program("initdb"), "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, **self.options)

    def start(self):
        listen = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = subprocess.Popen([program("postgres"), "-D", "data", "-F", *listen], **self.options)
        wait_until(lambda: self.execute("SELECT 1") or True, errors=psycopg.OperationalError)

    def url(self, database="postgres"):
        return f"postgres://postgres@127.0.0.1:{self.port}/{database}"

    def execute(self, sql):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(sql)

    def new_database(self):
        """The URL of an empty database."""
        self.execute(f"CREATE DATABASE {(name := f'd{uuid.uuid4().hex}')}")
        return self.url(name)


class Redis(Server):
    """It saves nothing, so a restart loses its data."""

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        await_port(self.port)

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"


class S3(Server):
    """Moto's server, with one empty bucket."""

    def start(self):
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=self.folder, env=os.environ | self.env, **quiet)
        await_port(self.port)
        httpx.put(f"{self.env['AWS_ENDPOINT_URL']}/arena", timeout=120).raise_for_status()

    @property
    def env(self):
        return {
            "NILM_ARENA_BUCKET": "arena",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
