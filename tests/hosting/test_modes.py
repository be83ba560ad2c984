import os
import secrets
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.command import nilm_arena

HOSTED = {
    "NILM_ARENA_HOSTED": "true",
    "NILM_ARENA_HOSTS": "arena.example",
    "NILM_ARENA_SECRET_KEY": secrets.token_hex(32),
}


def django_admin(*arguments, env):
    command = [sys.executable, "-m", "django", *arguments, "--settings", "nilm_arena.settings"]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)


def test_hosted_mode_passes_the_deployment_checks():
    done = django_admin("check", "--deploy", "--fail-level", "WARNING", env=HOSTED)
    assert done.returncode == 0, done.stderr


def test_hosted_mode_never_prints_mail():
    script = "from django.core.mail import send_mail; send_mail('link', 'secret', None, ['a@example.org'])"
    done = django_admin("shell", "--no-imports", "-c", script, env=HOSTED)
    assert (done.returncode, "secret" in done.stdout + done.stderr) == (0, False)


def test_listening_beyond_loopback_needs_a_secret_and_host_names():
    # On a port that is taken, so that it could not listen even if it tried.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = nilm_arena(
            "serve", "--bind", "0.0.0.0", "--port", taken.getsockname()[1], env={"NILM_ARENA_HOSTED": "false"}
        )
    assert done.returncode == 1
    assert done.stderr.startswith("Error: Hosted mode needs NILM_ARENA_SECRET_KEY")
    assert "NILM_ARENA_HOSTS" in done.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("NILM_ARENA_SECRET_KEY", "short"),
        ("NILM_ARENA_HOSTS", "*"),
        ("NILM_ARENA_SIGN_UP", "close"),
        ("NILM_ARENA_QUOTA_GB", "20GB"),
        ("NILM_ARENA_VERIFY_EMAIL", "true"),
    ],
)
def test_an_unsafe_or_mistyped_setting_is_named(name, value):
    done = nilm_arena("migrate", env=HOSTED | {name: value})
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert name in done.stderr


def test_commands_that_start_together_share_one_private_site_in_an_open_folder(tmp_path):
    tmp_path.chmod(0o755)
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda name: nilm_arena("token", name, "--data-dir", tmp_path), ["ada", "bob"]))
    assert [(each.stdout[:5], each.stderr) for each in done] == [("nilm_", "")] * 2
    assert not [path.name for path in tmp_path.iterdir() if path.stat().st_mode & 0o077]


def test_a_data_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    done = nilm_arena("migrate", "--data-dir", tmp_path / "file/data")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "file/data cannot be used" in done.stderr
