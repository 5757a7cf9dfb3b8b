import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from signal_handling import stop_ignoring_signals

ROOT = Path(__file__).resolve().parents[2]


def pytest_configure():
    stop_ignoring_signals()


@pytest.fixture(scope="session")
def build_folder():
    return Path(os.environ.get("WARPGLASS_BUILD_DIR", ROOT / "build" / "release"))


@pytest.fixture
def warpglass(build_folder, tmp_path):
    """Runs the built command with a private cache, and checks its exit status."""

    def run(*arguments, status=0, env=None, **options):
        private = {"WARPGLASS_CACHE_DIR": str(tmp_path / "cache"), "WARPGLASS_PYTHON": sys.executable}
        command = [build_folder / "warpglass", *map(str, arguments)]
        environment = os.environ | private | (env or {})
        done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def storage(build_folder):
    """A folder whose traffic Linux counts as storage, which /tmp often is not."""

    def written():
        counts = Path("/proc/self/io")
        return int(counts.read_text().split("write_bytes:")[1].split()[0]) if counts.exists() else 0

    with tempfile.TemporaryDirectory(dir=build_folder) as folder:
        before = written()
        Path(folder, "trial").write_bytes(bytes(2**20))
        if written() < before + 2**20:
            pytest.skip("this file system's traffic is not counted")
        yield Path(folder)
