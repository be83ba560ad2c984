"""The default mode on a small disk of its own, which really fills up."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.site import Site, finished, make_benchmark, ok

MOUNTING = [
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    'mount -t tmpfs -o size=128m small data && exec "$@"',
    "-",
]
KNN = {"benchmark": "lab", "preset": "knn"}


def fill(path, leaving):
    assert shutil.disk_usage(path.parent).total == 128 << 20
    with path.open("ab") as file:
        file.write(bytes(shutil.disk_usage(path.parent).free - leaving))


def test_a_full_disk_gives_a_clear_failure_and_damages_nothing(tmp_path, events_file):
    (tmp_path / "data").mkdir()
    if not shutil.which("unshare") or subprocess.run([*MOUNTING, "true"], cwd=tmp_path).returncode:
        pytest.skip("needs user namespaces, to mount a small disk")
    command = [sys.executable, "-m", "nilm_cli"]
    with Site(tmp_path, command=["serve", "--slots", "1"], program=[*MOUNTING, *command]) as site:
        inside = ["nsenter", "--target", str(site.process.pid), "--user", "--mount", "--preserve-credentials"]
        token = subprocess.check_output(
            [*inside, *command, "token", "ada", "--data-dir", tmp_path / "data"], text=True
        )
        (api := site.api()).headers["Authorization"] = f"Bearer {token.strip()}"
        make_benchmark(api, events_file, "lab", "house-holdout")
        before = finished(api, ok(api.post("submissions/", json=KNN)))
        disk = Path(f"/proc/{site.process.pid}/root{tmp_path}/data")

        fill(disk / "filler", leaving=16 << 20)
        failed = finished(api, ok(api.post("submissions/", json=KNN)))
        assert "disk is full" in ok(api.get(f"submissions/{failed['id']}/progress/"))["error"]
        upload = api.post("datasets/", data={"slug": "more"}, files={"file": events_file.read_bytes()})
        assert (upload.status_code, upload.json()["code"]) == (507, "disk_full")

        # Now the database itself has no room.
        fill(disk / "filler", leaving=0)
        tries = (api.post("submissions/", json=KNN) for _ in range(200))
        assert next(each for each in tries if each.status_code != 201).status_code == 507

        (disk / "filler").unlink()
        assert finished(api, ok(api.post("submissions/", json=KNN)))["macro_f1"] == before["macro_f1"]
        assert ok(api.get(f"submissions/{before['id']}/"))["macro_f1"] == before["macro_f1"]
        assert [each["slug"] for each in ok(api.get("datasets/"))["results"]] == ["lab"]
        assert len(list(disk.glob("files/versions/*"))) == 1
