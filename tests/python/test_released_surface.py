"""Before and after: all that version 0.1 offered is still there, in the same form."""

import json
import re
import subprocess
import sys

import pytest
from conftest import ROOT

BEFORE = json.loads((ROOT / "tests/data/released/0.1.json").read_text())
OLDER_SPELLINGS = {
    "capture": {"--launches VALUE", "--kernel VALUE"},
    "measure": {"--launches VALUE", "--kernel VALUE"},
    "correlate": {"--kernel VALUE"},
    "extract": {"--launch VALUE"},
}


@pytest.fixture(scope="module")
def after(build_folder):
    command = [sys.executable, ROOT / "tests/python/surface.py", ROOT, build_folder]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.parametrize("command", BEFORE["flags"])
def test_flags(after, warpglass, command):
    hidden = set(BEFORE["flags"][command]) - set(after["flags"][command])
    assert hidden == OLDER_SPELLINGS.get(command, set())
    for flag in (each.split()[0] for each in hidden):
        refusal = warpglass(command, flag, status=2).stderr
        assert re.search(f"{flag}(/[-\\w/]+)?: (expected one argument|1 required)", refusal)


@pytest.mark.parametrize("file", BEFORE["json"])
def test_json_keys_and_the_kinds_of_their_values(after, file):
    assert set(BEFORE["json"][file]) - set(after["json"][file]) == set()


def test_counters_and_a_sweeps_columns(after):
    assert set(BEFORE["counters"]) - set(after["counters"]) == set()
    assert set(BEFORE["columns"]) - set(after["columns"]) == set()


def test_every_parameter_takes_the_value_that_it_had(warpglass, tmp_path):
    settings = [f"--set={key}={value}" for key, value in BEFORE["parameters"].items()]
    warpglass("sim", ROOT / "tests/data/launches/saxpy_small", "--json", tmp_path / "r.json", *settings)
    assert BEFORE["parameters"].items() <= json.loads((tmp_path / "r.json").read_text())["parameters"].items()


def test_python_names_take_the_calls_that_they_took(after):
    assert BEFORE["python"].keys() - after["python"].keys() == set()
    for name, before in BEFORE["python"].items():
        now = after["python"][name]
        required = {each for each in now if not each.endswith("=") and "VAR_" not in each}
        assert required <= set(before), name
        assert {each.rstrip("=") for each in before} <= {each.rstrip("=") for each in now}, name
        old_order, new_order = ([each.split()[0] for each in side if "POSITIONAL" in each] for side in (before, now))
        assert new_order[: len(old_order)] == old_order, name
