"""Runs a recorded family in the emulator, and says which cases differ from the GPU."""

import json
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from .gpu import STACK_BYTES, digest
from .operands import INPUT, POOLS

ANSWERS = Path(__file__).resolve().parents[1] / "data" / "gpu_answers"


def zstd(data, *options):
    return subprocess.run(["zstd", "-q", *options], input=data, capture_output=True, check=True).stdout


def read_kept(name):
    return json.loads(zstd((ANSWERS / f"{name}.json.zst").read_bytes(), "-d"))


def emulate(warpglass, family, first, count):
    """The output of `count` cases from `first` on, or the emulator's message."""
    size = family["case_bytes"]
    source, target, maps = family["addresses"]
    regions = sorted(
        [(source, INPUT), (target + first * size, bytes(count * size)), (maps, bytes.fromhex(family["maps"]))]
    )
    launch = {
        "snapshot": 1,
        "kernel": family["name"],
        "arch": "sm_90a",
        "grid": [family["threads"] // family["block"], count, 1],
        "block": [family["block"], 1, 1],
        "registers": family["registers"],
        "local_bytes": STACK_BYTES if family["name"] == "programs" else 0,
        "static_shared_bytes": 0,
        "dynamic_shared_bytes": family["shared_bytes"],
        "parameters": struct.pack("<3QI", source, target, maps, first).hex(),
        "constant_banks": family["constant_banks"],
        "regions": [{"address": hex(address), "bytes": len(content)} for address, content in regions],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "launch.json").write_text(json.dumps(launch))
        (folder / "code.sass.zst").write_bytes(zstd(family["listing"].encode(), "-1"))
        (folder / "before.bin.zst").write_bytes(zstd(b"".join(content for _, content in regions), "-1"))
        command = [warpglass, "emulate", folder, "--write-memory", folder / "memory"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            return (done.stderr or done.stdout).strip()
        start = sum(len(content) for address, content in regions if address < target + first * size)
        return (folder / "memory").read_bytes()[start : start + count * size]


def outcomes(warpglass, family, first, count):
    """Each case's output or error. One launch serves all, unless a case stops it."""
    result, size = emulate(warpglass, family, first, count), family["case_bytes"]
    if isinstance(result, bytes):
        return [result[at : at + size] for at in range(0, len(result), size)]
    if count == 1:
        return [result]
    half = count // 2
    return outcomes(warpglass, family, first, half) + outcomes(warpglass, family, first + half, count - half)


def examples(case, ours, theirs):
    ours, theirs = np.frombuffer(ours, np.uint64), np.frombuffer(theirs, np.uint64)
    wrong = np.flatnonzero(ours != theirs)
    text = f"{len(wrong)} of {len(ours)} words differ"
    for at in dict.fromkeys(wrong[[0, len(wrong) // 2, -1]]):
        operands = " ".join(f"{POOLS[pool][column, at]:x}" for column, pool in enumerate(case["sources"]))
        text += f"\n    word {at} ({operands}): {ours[at]:x}, but the GPU has {theirs[at]:x}"
    return text


def differences(warpglass, family, gpu_output=None):
    """One message for each case that differs. With the GPU's whole output, it has examples."""
    if family["input_digest"] != digest(INPUT):
        return ["the operands have changed since the GPU answered; record the answers again"]
    messages, size = [], family["case_bytes"]
    for index, ours in enumerate(outcomes(warpglass, family, 0, len(family["cases"]))):
        case = family["cases"][index]
        if isinstance(ours, str):
            messages.append(f"{case['name']}: {ours}")
        elif digest(ours) != case["digest"]:
            detail = examples(case, ours, gpu_output[index * size : (index + 1) * size]) if gpu_output else "differs"
            messages.append(f"{case['name']}: {detail}")
    return messages
