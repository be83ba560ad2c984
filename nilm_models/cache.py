"""Where finished work is kept, keyed by its content."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    """The cache's subfolder of that name, made if need be. ``NILM_ARENA_CACHE`` moves the whole cache."""
    root = os.environ.get("NILM_ARENA_CACHE") or Path.home() / ".cache" / "nilm-arena"
    folder = Path(root) / name
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder
