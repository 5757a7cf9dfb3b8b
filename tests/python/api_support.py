"""What the tests of the Python API share. They skip, with the reason, where a part or a tool is missing."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LAUNCHES = ROOT / "tests" / "data" / "launches"


def skip(reason):
    """scripts/test-wheel.sh installs what its tests need, so there a skip would hide a fault."""
    if os.environ.get("WARPGLASS_TESTS_MUST_RUN"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def need(module):
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        skip(str(error))


def need_api(*tools):
    need("warpglass._api.native")
    import warpglass
    from warpglass._api.compilers import find_tool

    try:
        for tool in tools:
            find_tool(tool)
    except warpglass.CompileError as error:
        skip(str(error))
    return warpglass


def python_environment(**variables):
    """For a child that must import the same warpglass as this process."""
    import warpglass

    return os.environ | {"PYTHONPATH": str(Path(warpglass.__file__).parents[1])} | variables


def run_python(*arguments, status=0, env=None, **options):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=env or python_environment(), **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WARPGLASS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.mktemp("triton")))
        yield
