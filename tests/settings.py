"""The site's settings, on a throw-away folder. The database is Postgres where it is installed, else SQLite."""

import atexit
import os
import shutil
import tempfile

from tests.support.needs import find_program

# A host's own database, bucket and mail server stay out of reach, and no proxy stands before loopback.
SITE_SETTINGS = ("NILM_ARENA_", "AWS_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")
for name in list(os.environ):
    if name.startswith(SITE_SETTINGS) and not name.startswith("NILM_ARENA_TEST_"):
        del os.environ[name]
os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1,localhost"
os.environ["NILM_ARENA_DATA_DIR"] = folder = tempfile.mkdtemp(prefix="nilm-arena-test-")
atexit.register(shutil.rmtree, folder, ignore_errors=True)

from nilm_arena.settings import *  # noqa: E402, F403
from nilm_arena.settings import DATABASES  # noqa: E402

if find_program("postgres") and os.environ.get("NILM_ARENA_TEST_DATABASE") != "sqlite":
    DATABASES["default"] = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "postgres"}
else:
    DATABASES["default"]["TEST"] = {"NAME": f"{folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
