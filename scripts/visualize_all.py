#!/usr/bin/env python3
"""`warpglass plot` under the name that existing scripts call."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

from warpglass.__main__ import main  # noqa: E402

sys.exit(main(["plot", *sys.argv[1:]]))
