"""Loads the compiled core: the installed one, or that of a checkout's build."""

import importlib.util
import os
from pathlib import Path

import warpglass

if importlib.util.find_spec("warpglass._core") is None:
    _build = Path(os.environ.get("WARPGLASS_BUILD_DIR") or Path(__file__).resolve().parents[3] / "build" / "release")
    warpglass.__path__.append(str(_build / "python"))
    if importlib.util.find_spec("warpglass._core") is None:
        raise ModuleNotFoundError(
            "the compiled part of warpglass is missing for this Python; run `pip install .` in the checkout",
            name="warpglass._core",
        )

from warpglass import _core as core

__all__ = ["core"]
