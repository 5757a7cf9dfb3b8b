"""The emulator against answers recorded on a GPU. docs/instructions.md says how to add and record cases."""

import os

import pytest
from differential.compare import ANSWERS, differences, read_kept

FAMILIES = sorted(path.name.removesuffix(".json.zst") for path in ANSWERS.iterdir())


@pytest.mark.parametrize("name", FAMILIES)
def test_every_case_gives_the_bits_that_the_gpu_gave(build_folder, name):
    family = read_kept(name)
    if family["slow"] and not os.environ.get("WARPGLASS_SLOW_TESTS"):
        pytest.skip("takes minutes; set WARPGLASS_SLOW_TESTS=1")
    assert differences(build_folder / "warpglass", family) == []


def test_another_instruction_is_noticed(build_folder):
    family = read_kept("packing")
    family["listing"] = family["listing"].replace("F2FP.TF32.F32.PACK_B.RZ", "F2FP.TF32.F32.PACK_B")
    assert differences(build_folder / "warpglass", family) == ["cvt.rz.tf32.f32 d, a: differs"]
