"""Compiles the families. Needs ptxas, nvcc and nvdisasm, but no GPU."""

import json
import re
import struct
import subprocess
from dataclasses import asdict
from pathlib import Path

from . import arithmetic, cooperation, matrices, tensor_copies
from .family import PROLOGUE, Case, Family
from .operands import OFFSETS, THREADS


def all_families():
    source = Path(__file__).with_name("programs.cu")
    programs = [Case(name, "") for name in re.findall(r"^ +CASE\((\w+),", source.read_text(), re.MULTILINE)]
    generated = arithmetic.families() + cooperation.families() + matrices.families() + tensor_copies.families()
    return [Family("programs", programs, cuda_file=str(source)), *generated]


def assemble(family, cubin):
    """Drops the cases that ptxas refuses, since the patterns spell more than PTX allows."""
    source = cubin.with_suffix(".ptx")
    while True:
        source.write_text(family.ptx())
        done = subprocess.run(["ptxas", "-arch=sm_90a", "-w", source, "-o", cubin], capture_output=True, text=True)
        if done.returncode == 0:
            return
        refused = {int(line) - PROLOGUE.count("\n") - 1 for line in re.findall(r"line (\d+);", done.stderr)}
        kept = [case for index, case in enumerate(family.cases) if index not in refused]
        if not kept or len(kept) == len(family.cases):
            raise RuntimeError(f"{family.name}: {done.stderr}")
        with cubin.with_suffix(".refused").open("a") as log:
            log.write(done.stderr)
        family.cases = kept


def sections_of(image):
    (table,) = struct.unpack_from("<Q", image, 0x28)
    count, names = struct.unpack_from("<HH", image, 0x3C)
    rows = [struct.unpack_from("<I20xQQ", image, table + 64 * index) for index in range(count)]
    text = image[rows[names][1] :]
    return {text[name : text.index(0, name)].decode(): image[start : start + size] for name, start, size in rows}


def build(family, folder):
    cubin = folder / f"{family.name}.cubin"
    if family.cuda_file:
        constants = [f"-DPOOL_{name}={offset}" for name, offset in OFFSETS.items() if " " not in name]
        command = ["nvcc", "-arch=sm_90a", "-cubin", f"-DTHREADS={THREADS}", *constants, family.cuda_file]
        subprocess.run([*command, "-o", cubin], check=True)
    else:
        assemble(family, cubin)
    sections = sections_of(cubin.read_bytes())
    code = cubin.with_suffix(".code")
    code.write_bytes(sections[".text.cases"])
    listing = subprocess.run(["nvdisasm", "-b", "SM90a", "-hex", code], check=True, capture_output=True, text=True)
    banks = {
        found[1]: data.hex() for name, data in sections.items() if (found := re.match(r".nv.constant([23])", name))
    }
    record = asdict(family) | {"listing": re.sub(r"[ \t]+", " ", listing.stdout), "constant_banks": banks}
    del record["cuda_file"]
    for case in record["cases"]:
        del case["ptx"]
    cubin.with_suffix(".json").write_text(json.dumps(record))
    return f"{family.name}: {len(family.cases)} cases"
