"""Event set files that are wrong in one way each, with what the message must say."""

import io
import zipfile

import numpy as np


def saved(arrays, **changes):
    file = io.BytesIO()
    np.savez(file, **{name: value for name, value in (arrays | changes).items() if value is not None})
    return file.getvalue()


def _with_nan(arrays):
    current = arrays["current"].copy()
    current[3, 0, 5] = np.nan
    return saved(arrays, current=current)


def _lying_header(arrays):
    header, file = io.BytesIO(), io.BytesIO(saved(arrays, current=None))
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("current.npy", header.getvalue())
    return file.getvalue()


BAD_EVENT_SETS = {
    "cut short": (lambda a: saved(a)[:5000], "damaged"),
    "not an npz": (lambda a: b"time,current\n0,1\n", "not a NumPy .npz"),
    "pickled": (lambda a: saved(a, label=a["label"].astype(object)), "pickled"),
    "lying header": (_lying_header, "header claims"),
    "nan": (_with_nan, "NaN, infinite or absurdly large values in events '3'"),
    "shapes": (lambda a: saved(a, voltage=a["voltage"][:-1]), "must match"),
    "few labels": (lambda a: saved(a, label=a["label"][:-1]), "one value each"),
    "no voltage": (lambda a: saved(a, voltage=None), "lacks 'voltage'"),
    "one class": (lambda a: saved(a, label=np.full(len(a["label"]), "Kettle")), "one class"),
}
