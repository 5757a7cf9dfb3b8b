import shutil
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[1] / "data"
needs_nvdisasm = pytest.mark.skipif(not shutil.which("nvdisasm"), reason="nvdisasm is not on PATH")


def test_snapshots_need_no_disassembler(warpglass):
    out = warpglass("coverage", DATA / "launches", env={"WARPGLASS_NVDISASM": "/nowhere"}).stdout
    assert " 0 lacking something, 0 refused" in out
    assert ": 0 of" not in out


@needs_nvdisasm
def test_lacking_and_refused_kernels_are_counted_apart(warpglass, tmp_path):
    lacking = tmp_path / "lacking.cubin"
    lacking.write_bytes((DATA / "cubins/linked.cubin").read_bytes().replace(b"vprintf", b"unknown"))
    out = warpglass("coverage", DATA / "cubins/zstd.fatbin", lacking, status=1).stdout
    assert "zstd.fatbin: 2 of 3 kernels supported, 0 lacking something, 1 refused" in out
    assert "1  refused  TLD.LZ: textures and surfaces are not supported" in out
    assert "lacking.cubin: 1 of 2 kernels supported, 1 lacking something, 0 refused" in out
    assert "1  lacking  unknown()" in out
    assert "In all: 3 of 5 kernels" in out


def test_a_file_without_device_code_is_bad_input(warpglass):
    assert "no sm_90 machine code" in warpglass("coverage", DATA / "cubins/gaps.cu", status=2).stderr


def test_a_missing_disassembler_is_named(warpglass):
    done = warpglass("coverage", DATA / "cubins/whole.cubin", env={"WARPGLASS_NVDISASM": "/nowhere"}, status=2)
    assert "WARPGLASS_NVDISASM names /nowhere" in done.stderr
