"""Hostile names in a real browser, and hostile files on a site whose memory is capped."""

import io
import struct
import sys
import zipfile

import numpy as np
import pytest

from tests.support.browser import sign_up
from tests.support.furnished import HOSTILE, furnish, upload
from tests.support.lab import zipped
from tests.support.needs import program
from tests.support.servers import wait_until
from tests.support.site import Site, ok


def test_hostile_names_stay_text_in_charts(site, page, events):
    keys = furnish(site.api(sign_up(page, site)), events, HOSTILE, "hostile")
    charted = [
        f"entries/{keys['entry']}/",
        "benchmarks/hostile/charts/",
        f"identifications/{keys['identification']}/",
    ]
    charted += [f"benchmarks/hostile/compare/?entry={keys['entry']}&entry={keys['rival']}"]
    for path in [*charted, "datasets/hostile/v1/", f"datasets/hostile/draft/recordings/{keys['recording']}/"]:
        page.goto(f"{site.url}/{path}")
        for chart in page.locator(".chart:visible").all():
            chart.scroll_into_view_if_needed()
            chart.locator(".main-svg").first.wait_for()
        assert page.locator("#hostile, a[href='/x'], svg text a").count() == 0, path
        texts = page.locator("svg text" if path in charted else "main").all_text_contents()
        assert any("</script>" in text for text in texts), path


def declaring(size, archive):
    """The zip, with its last member said to unpack to `size` bytes."""
    place = archive.rindex(b"PK\1\2") + 24
    return archive[:place] + struct.pack("<I", size) + archive[place + 4 :]


def header_of(shape):
    np.lib.format.write_array_header_1_0(
        file := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return file.getvalue() + bytes(64)


def bomb(copies):
    """Many entries that each say they are 4 GB."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for number in range(copies):
            archive.writestr(f"{number}.csv", b"0")
            archive.filelist[-1].file_size = 4 * 10**9
    return file.getvalue()


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth else {"a.csv": b"0"})


def with_bzip2(name, content):
    """Python unpacks such a member without any bound, whatever size it declares: 457 bytes can take 800 MB."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr(name, content)
    return declaring(1000, file.getvalue())


FILES = {
    "packed.npz": (with_bzip2("current.npy", bytes(1 << 20)), "bzip2"),
    "bomb.npz": (declaring(4 * 10**9, zipped({"current.npy": header_of((5 * 10**8,))})), "limit"),
    "header.npz": (zipped({"current.npy": header_of((10**6, 10**6))}), "header"),
    "header.npy": (header_of((10**11, 2)), "header.npy"),
    "bomb.zip": (bomb(100), "unpacks to"),
    "nested.zip": (nested(10), "deep"),
    "escape.zip": (zipped({"../../../escaped.csv": b"0"}), "outside"),
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """No process of it can have more than 2 GiB of data."""
    cap = [program("prlimit"), f"--data={2 << 30}", sys.executable, "-m", "nilm_cli"]
    folder = tmp_path_factory.mktemp("capped")
    with Site(
        folder, {"TMPDIR": str(folder), "OMP_NUM_THREADS": "1"}, ["serve", "--slots", "0"], cap
    ) as site:
        yield site


@pytest.mark.parametrize("name", FILES)
def test_a_hostile_file_is_refused_with_its_cause(capped, name):
    api, (content, cause) = capped.api("ada"), FILES[name]
    body = {"dataset": name.replace(".", "-"), "uploads": [upload(api, name, content)], "publish": True}
    path = f"imports/{ok(api.post('imports/', json=body))['id']}/"
    assert cause in wait_until(lambda: ok(api.get(path))["error"], 60)
    assert not list(capped.folder.parent.rglob("escaped.csv"))
    if name.endswith(".npz"):
        direct = api.post("datasets/", data={"slug": "direct"}, files={"file": (name, content)})
        assert (direct.status_code, cause in direct.json()["message"]) == (400, True)
