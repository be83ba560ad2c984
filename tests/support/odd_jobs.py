"""Jobs for a worker's child that do one odd thing each."""

import os
import time


def sleep(request, work):
    work.progress(0.5, "sleeping")
    time.sleep(600)


def swell(request, work):
    request["ballast"] = b"x" * (400 << 20)
    time.sleep(600)


def slip(request, work):
    raise KeyError("a hidden label")


def write(request, work):
    (work.out / "file").write_bytes(bytes(1000))
    print("noise on standard output")
    return dict(os.environ)
