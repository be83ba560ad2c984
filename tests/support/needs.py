"""Skipping for want of a program or of the real data. In CI, where both are there, that is a failure."""

import os
import shutil
from pathlib import Path

import pytest


def lacking(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI must have {what}")
    pytest.skip(f"needs {what}")


def find_program(name):
    """The path of a program, looking also where Debian keeps Postgres's."""
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    return shutil.which(name, path=os.pathsep.join(folders))


def program(name):
    return find_program(name) or lacking(f"the program {name}")


def real_data(name):
    """The path of a file or folder of the real data."""
    folder = os.environ.get("NILM_ARENA_TEST_DATA")
    if not folder or not (Path(folder) / name).exists():
        lacking(f"{name} in the folder that NILM_ARENA_TEST_DATA names")
    return Path(folder).resolve() / name
