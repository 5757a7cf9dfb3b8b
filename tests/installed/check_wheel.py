"""Checks that the installed wheel has every program and library of a build, and that each part finds the others."""

import importlib.metadata
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import warpglass

build, commands = Path(sys.argv[1]), Path(sys.executable).parent
package = Path(warpglass.__file__).parent
assert package.is_relative_to(sys.prefix), f"{package} is not the installed package"

for library in build.glob("*.so"):
    assert (package / "_tools/bin" / library.name).exists(), f"{library.name} is not in the wheel"

# A manylinux wheel brings every library but those that any Linux has.
if "manylinux" in importlib.metadata.distribution("warpglass").read_text("WHEEL"):
    everywhere = ("libc.", "libm.", "libstdc++.", "libgcc_s.", "libz.", "libdl.", "libpthread.", "librt.")
    for file in [*(package / "_tools/bin").iterdir(), *package.glob("_core*.so")]:
        listing = subprocess.run(["ldd", file], capture_output=True, text=True, check=True).stdout
        for name, path in re.findall(r"(\S+) => (\S+)", listing):
            assert name.startswith(everywhere) or "warpglass.libs" in path, f"{file.name} needs the system's {name}"


def outcome(program, *arguments):
    done = subprocess.run([program, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    return done.returncode, done.stdout.replace(str(program), ""), done.stderr.count("Traceback")


for name in ("warpglass", "accel-sim.out", "post-traces-processing", "traceDsm"):
    assert outcome(commands / name, "--version") == outcome(build / name, "--version"), name

# A subcommand in Python must run in this environment, though it is not activated, and ignore the working folder.
Path("argparse.py").write_text("raise SystemExit('a file in the working folder was imported')")
status, output, _ = outcome(commands / "warpglass", "correlate", "--help")
Path("argparse.py").unlink()
assert status == 0 and "correlate" in output

assert importlib.util.find_spec("torch_hook") and (package / "_tools/torch_hook/__init__.py").exists()
importlib.import_module("cupti_profiler._library")._entry()
importlib.import_module("events_pb2")
print("the wheel is whole")
