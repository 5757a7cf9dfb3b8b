"""Runs the mutants of our own kernels on a GPU under compute-sanitizer; see docs/check.md."""

import csv
import ctypes
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "python")]
import checked_kernels  # noqa: E402
from mutation import Mutant, mutants_of  # noqa: E402

TOOLS = ("racecheck", "synccheck", "memcheck")
SECONDS = 30
# The two halves of an instruction, without its guard; each waits 15 cycles and sets no scoreboard.
NOP = 0x918, 0x000FDE0000000000
ALWAYS_TRUE = 0x81C, 0x000FDE0003F0F070
GUARD, WAIT_MASK, PREDICATE_SHIFT = 0xF000, 0x3F << 52, 17


def patched(cubin: bytes, listing: str, mutant: Mutant) -> bytes:
    halves = [int(half, 16) for half in re.findall(r"/\* 0x([0-9a-f]{16}) \*/", listing)]
    at = cubin.index(b"".join(half.to_bytes(8, "little") for half in halves)) + mutant.offset
    low, high = NOP
    if predicate := re.match(r"PLOP3.LUT P(\d)", mutant.replacement):
        low, high = ALWAYS_TRUE[0], ALWAYS_TRUE[1] | int(predicate[1]) << PREDICATE_SHIFT
    low |= halves[mutant.offset // 8] & GUARD
    high |= halves[mutant.offset // 8 + 1] & WAIT_MASK
    return cubin[:at] + (high << 64 | low).to_bytes(16, "little") + cubin[at + 16 :]


def launch(cubin: str, name: str) -> None:
    cuda = ctypes.CDLL("libcuda.so.1")
    context, module, kernel, *arrays = (ctypes.c_void_p() for _ in range(6))
    statuses = [cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0), cuda.cuCtxSetCurrent(context)]
    statuses.append(cuda.cuModuleLoad(ctypes.byref(module), cubin.encode()))
    statuses.append(cuda.cuModuleGetFunction(ctypes.byref(kernel), module, name.encode()))
    for array, content in zip(arrays, checked_kernels.arrays(), strict=True):
        size = ctypes.c_size_t(content.nbytes)
        statuses += cuda.cuMemAlloc_v2(ctypes.byref(array), size), cuda.cuMemcpyHtoD_v2(array, content.tobytes(), size)
    parameters = (ctypes.c_void_p * len(arrays))(*map(ctypes.addressof, arrays))
    shape = checked_kernels.BLOCKS, 1, 1, checked_kernels.THREADS, 1, 1
    statuses.append(cuda.cuLaunchKernel(kernel, *shape, 0, None, parameters, None))
    print("launched" if not any(statuses) else statuses, flush=True)
    cuda.cuCtxSynchronize()


def complaints(cubin: Path, name: str) -> list[str]:
    """The tools that report an error or a warning, and "hang"."""
    found = []
    for tool in TOOLS:
        command = [
            "timeout",
            "-k1",
            str(SECONDS),
            "compute-sanitizer",
            "--tool",
            tool,
            sys.executable,
            __file__,
            cubin,
            name,
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode in (124, 137, -9):
            return [*found, "hang"]
        if "launched" not in done.stdout:
            raise SystemExit(f"{name} did not start under {tool}: {done.stdout}{done.stderr}")
        if not re.search(r"SUMMARY: 0 ", done.stdout):
            found.append(tool)
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(12) as pool:
        original = checked_kernels.build("synchronised.cu", Path(folder))
        jobs = []
        for name in checked_kernels.names_in("synchronised.cu"):
            listing = subprocess.check_output(["cuobjdump", "-sass", "-fun", name, original], text=True)
            jobs.append((name, "unchanged", "", pool.submit(complaints, original, name)))
            for mutant in mutants_of(listing):
                cubin = Path(folder, f"{name}-{mutant.offset}.cubin")
                cubin.write_bytes(patched(original.read_bytes(), listing, mutant))
                jobs.append((name, mutant.kind, f"{mutant.offset:#06x}", pool.submit(complaints, cubin, name)))
        totals: Counter[tuple[bool, str]] = Counter()
        for *row, job in jobs:
            found = job.result()
            csv.writer(sys.stdout).writerow([*row, " ".join(found)])
            totals[row[1] != "unchanged", "silent" if not found else "hang" if found == ["hang"] else "reported"] += 1
        for (is_mutant, verdict), count in sorted(totals.items()):
            print(f"{count} {'mutants' if is_mutant else 'unchanged kernels'}: {verdict}", file=sys.stderr)


if __name__ == "__main__":
    launch(*sys.argv[1:]) if sys.argv[1:] else main()
