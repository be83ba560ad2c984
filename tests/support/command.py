"""Running `nilm-arena` as a user does."""

import json
import os
import subprocess
import sys


def nilm_arena(*arguments, env=None, cwd=None):
    command = [sys.executable, "-m", "nilm_cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd)


def nilm_arena_json(*arguments, **options):
    """The JSON that a command prints, which must succeed."""
    done = nilm_arena(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
