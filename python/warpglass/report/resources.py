"""A launch's shape, and what its blocks take of an SM."""

import math

from warpglass.markup import Html, table, tag
from warpglass.report.wording import counted, dimensions, scaled
from warpglass.result_parts import KernelResult, ratio
from warpglass.results import SECTOR_BYTES


def _kibibytes(size: float) -> str:
    return f"{size:,.0f} bytes" if size < 1024 else f"{size / 1024:.4g} KiB"


def _shared_memory(kernel: KernelResult) -> str:
    static, dynamic = (kernel.document.get(f"{kind}_shared_bytes", 0) for kind in ("static", "dynamic"))
    if not static + dynamic:
        return "none"
    kinds = f"{_kibibytes(static)} of it static" if static and dynamic else "static" if static else "dynamic"
    return f"{_kibibytes(static + dynamic)} a block, {kinds}"


def _local_memory(kernel: KernelResult) -> str:
    size = kernel.document.get("local_bytes", 0)
    loaded, stored = (
        SECTOR_BYTES * kernel.count(f"l1tex__t_sectors_pipe_lsu_mem_local_op_{kind}.sum") for kind in ("ld", "st")
    )
    frame = f"{counted(size, 'byte')} a thread; " if size else ""
    if not loaded + stored:
        return f"{frame}never used" if size else "none"
    return tag("b", f"{frame}{scaled(stored, 'B')} stored, {scaled(loaded, 'B')} loaded", class_="bad")


def resources(kernel: KernelResult) -> Html:
    document, occupancy = kernel.document, kernel.document["occupancy"]
    blocks, fitting, sms = float(document["blocks"]), occupancy["blocks_per_sm"], kernel.parameter("chip.sms")
    threads, registers = math.prod(map(int, document["block"])), document.get("registers")
    possible = ratio(fitting * math.ceil(threads / 32), kernel.parameter("sm.warps"))
    lanes = ratio(kernel.count("smsp__thread_inst_executed.sum"), kernel.warp_instructions)
    carveout = kernel.count("launch__shared_mem_config_size")
    rows = [
        ["grid", f"{dimensions(document['grid'])}: {ratio(blocks, fitting * sms):,.2f} waves on {sms:,.0f} SMs"],
        ["block", f"{dimensions(document['block'])}: {counted(math.ceil(threads / 32), 'warp')}"],
        ["cluster", dimensions(document.get("cluster") or [])],
        ["registers", f"{registers} a thread" if registers else ""],
        ["shared memory", _shared_memory(kernel)],
        ["carveout", f"{_kibibytes(carveout)} of an SM's {kernel.parameter('l1.size'):g} KiB" if carveout else ""],
        ["spills, local arrays", _local_memory(kernel)],
        ["an SM fits", f"{counted(fitting, 'block')}, limited by {occupancy['limit']}"],
        ["occupancy", f"{occupancy['achieved']:.0%} achieved, {possible:.0%} possible"],
        ["active lanes", f"{lanes:.3g} of 32"],
    ]
    return table([], (row for row in rows if row[1]), "tw")
