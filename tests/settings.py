"""The site's settings, on a throw-away folder. The database is Postgres where it is installed, else SQLite."""

import atexit
import os
import shutil
import tempfile

from tests.support.needs import find_program

for name in ("DATABASE_URL", "REDIS_URL", "NILM_ARENA_HOSTED", "NILM_ARENA_URL", "NILM_ARENA_TOKEN"):
    os.environ.pop(name, None)
os.environ["NILM_ARENA_DATA_DIR"] = folder = tempfile.mkdtemp(prefix="nilm-arena-test-")
atexit.register(shutil.rmtree, folder, ignore_errors=True)

from nilm_arena.settings import *  # noqa: E402, F403
from nilm_arena.settings import DATABASES  # noqa: E402

if find_program("initdb") and os.environ.get("NILM_ARENA_TEST_DATABASE") != "sqlite":
    DATABASES["default"] = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "postgres"}
else:
    DATABASES["default"]["TEST"] = {"NAME": f"{folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
