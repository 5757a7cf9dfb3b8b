"""Inputs past a limit are refused by name, within a cap on memory and CPU time."""

import json
import resource
import shutil
import struct

import pytest
from conftest import ROOT

BLOCK = 128 << 10


@pytest.fixture
def refusal(warpglass, build_folder):
    if "sanitizer" in build_folder.name:
        pytest.skip("a sanitizer reserves more address space than the cap")

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    def run(*arguments):
        return warpglass(*arguments, "--threads", 1, status=2, preexec_fn=cap).stderr

    return run


@pytest.fixture
def snapshot(tmp_path):
    return shutil.copytree(ROOT / "tests/data/launches/saxpy_small", tmp_path / "launch")


def change(snapshot, **keys):
    path = snapshot / "launch.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))


def zstd_zeros(size, claimed=None):
    """A frame of run-length blocks, four bytes for each 128 KiB."""
    blocks = [(BLOCK << 3 | 2 | (left == 1)).to_bytes(3, "little") + b"\0" for left in range(size // BLOCK, 0, -1)]
    return b"\x28\xb5\x2f\xfd\xc0\x38" + struct.pack("<Q", claimed or size) + b"".join(blocks)


def test_a_listing_that_unpacks_to_too_much(refusal, snapshot):
    (snapshot / "code.sass.zst").write_bytes(zstd_zeros(8 << 30))
    assert "code.sass.zst is too large: it holds a piece of more than 512 MiB" in refusal("sim", snapshot)


def test_more_device_memory_than_the_process_can_have(refusal, snapshot):
    change(snapshot, regions=[{"address": "0x1000", "bytes": 8 << 30}])
    (snapshot / "before.bin.zst").write_bytes(zstd_zeros(8 << 30))
    assert "needs 8,192 MiB of memory, and this process can have 2,048" in refusal("emulate", snapshot)


@pytest.mark.parametrize("key", ["host_copies", "host_memory", "regions"])
@pytest.mark.parametrize(("address", "size"), [(2**64 - 1, 2048), (2**64 - 2049, 2048), (2**64 - 1, 0)])
def test_a_range_that_wraps_around_the_address_space(refusal, snapshot, key, address, size):
    change(snapshot, **{key: [{"address": hex(address), "bytes": size}]})
    error = refusal("sim", snapshot)
    assert key in error and "within the address space" in error


def test_too_large_a_grid(refusal, snapshot):
    change(snapshot, grid=[2**20, 2**9, 1])
    assert "the grid (1048576,512,1) is too large" in refusal("sim", snapshot)


def test_nesting(refusal, snapshot, tmp_path):
    (tmp_path / "gpu.yaml").write_text("chip: " + "[" * 100_000)
    assert "gpu.yaml" in refusal("sim", snapshot, "--gpu", tmp_path / "gpu.yaml")
    (snapshot / "launch.json").write_text("[" * 100_000)
    assert "nested more than 64 deep" in refusal("sim", snapshot)


def test_a_file_without_an_end(refusal, snapshot):
    (snapshot / "launch.json").unlink()
    (snapshot / "launch.json").symlink_to("/dev/zero")
    assert "launch.json is too large" in refusal("sim", snapshot)


@pytest.mark.parametrize("frame", [zstd_zeros(3 << 30), zstd_zeros(BLOCK, claimed=3 << 30)], ids=["true", "false"])
def test_a_trace_frame_that_claims_gigabytes(refusal, tmp_path, frame):
    footer = struct.pack("<4Q", 16, len(frame), 16, len(frame))
    (tmp_path / "t.wgtrace").write_bytes(b"WGTRACE\n" + struct.pack("<Q", 1) + frame + footer + b"WGTRACE\n")
    assert "t.wgtrace is corrupt" in refusal("sim", tmp_path / "t.wgtrace")
