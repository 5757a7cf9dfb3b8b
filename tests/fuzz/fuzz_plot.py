"""Fuzzes what reads a profile in Python: `python tests/fuzz/fuzz_plot.py FOLDER [libFuzzer's options]`.

An input's first byte picks one file of the stored profile, and the rest replaces it.
"""

import contextlib
import io
import shutil
import sys
import tempfile
from pathlib import Path

import atheris

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS.parent / "python"))

with atheris.instrument_imports(include=["warpglass"]):
    from warpglass.errors import InputError
    from warpglass.profile.recording import open_recording
    from warpglass.profile.timeline import View, build_chart


def main(seed_folder, profile):
    files = [(path, path.read_bytes()) for path in sorted(profile.rglob("*")) if path.is_file()]
    for number, (_, content) in enumerate(files):
        (seed_folder / f"seed-{number}").write_bytes(bytes([number]) + content)

    def read(data):
        path, original = files[sum(data[:1]) % len(files)]
        path.write_bytes(data[1:])
        with contextlib.suppress(InputError, OSError), contextlib.redirect_stderr(io.StringIO()):
            build_chart(open_recording(profile), View())
        path.write_bytes(original)

    atheris.Setup(sys.argv, read)
    atheris.Fuzz()


with tempfile.TemporaryDirectory() as scratch:
    main(Path(sys.argv[1]), shutil.copytree(TESTS / "data/stored/profile-1", Path(scratch, "profile")))
