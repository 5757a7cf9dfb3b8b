"""A sweep in the layout of Accel-Sim's get_stats.py: a block for each statistic, titled by its regular expression."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from warpglass.result_parts import KernelResult, ratio
from warpglass.results import SECTOR_BYTES
from warpglass.sweep.collect import Cell
from warpglass.tables import csv_text

_VALUE = r"\s*=\s*(.*)"
_INSTRUCTIONS, _CYCLES = "gpu_tot_sim_insn" + _VALUE, "gpu_tot_sim_cycle" + _VALUE
_SECONDS = r"gpgpu_simulation_time\s*=.*\(([0-9]+) sec\).*"
_L1, _L2 = "l1tex__t_sectors_pipe_lsu_mem_global_op_{}.sum".format, "lts__t_sectors_srcunit_tex_op_{}.sum".format

Values = dict[str, float]
Table = dict[tuple[str, str], str | float]  # by row and configuration


@dataclass(frozen=True)
class Layout:
    by_kernel: bool = False  # -k
    by_launch: bool = False  # -K
    transposed: bool = False  # -R
    average: bool = False  # -A


def _breakdown(cache: str, access: str, status: str) -> str:
    return rf"\s+{cache}_cache_stats_breakdown\[GLOBAL_ACC_{access}\]\[{status}\]{_VALUE}"


def _aggregates(kernel: KernelResult, seconds: float) -> Values:
    count, pending = kernel.count, kernel.count("l1.pending_load_hits")
    return {
        _INSTRUCTIONS: kernel.document["thread_instructions"],
        _SECONDS: seconds,
        _CYCLES: kernel.cycles,
        _breakdown("L2", "R", "HIT"): count(_L2("read_lookup_hit")),
        _breakdown("L2", "R", "TOTAL_ACCESS"): count(_L2("read")),
        _breakdown("L2", "W", "HIT"): count("l2.write_hits"),
        _breakdown("L2", "W", "TOTAL_ACCESS"): count(_L2("write")),
        _breakdown("Total_core", "R", "TOTAL_ACCESS"): count(_L1("ld")),
        _breakdown("Total_core", "R", "HIT"): count(_L1("ld_lookup_hit")) - pending,
        _breakdown("Total_core", "W", "HIT"): count("l1.store_hits"),
        _breakdown("Total_core", "W", "TOTAL_ACCESS"): count(_L1("st")),
        _breakdown("Total_core", "R", "MSHR_HIT"): pending,
        "gpgpu_n_tot_w_icount" + _VALUE: kernel.warp_instructions,
        "total dram reads" + _VALUE: count("dram__sectors_read.sum"),
        "total dram writes" + _VALUE: kernel.own_dram_write_sectors,
        "kernel_launch_uid" + _VALUE: 1,
        "gpgpu_n_shmem_bkconflict" + _VALUE: count("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"),
        "gpgpu_n_l1cache_bkconflict" + _VALUE: count("l1.conflicts"),
    }


def _others(kernel: KernelResult, so_far: Values) -> Values:
    """The figures of one launch, then the rates of the run up to its end."""
    replies = sum(map(kernel.count, (_L2("read"), _L2("write"), "crossbar.merged_sectors", "l2.atomic_sectors")))
    megahertz, cycle_rate = kernel.parameter("chip.sm_clock"), ratio(so_far[_CYCLES], so_far[_SECONDS])
    return {
        "gpu_ipc" + _VALUE: round(ratio(kernel.document["thread_instructions"], kernel.cycles), 4),
        f"gpu_occupancy{_VALUE}%": round(100 * kernel.document["occupancy"]["achieved"], 4),
        rf"L2_BW{_VALUE}+GB\/Sec": round(ratio(replies * SECTOR_BYTES, kernel.cycles) * megahertz / 1000, 4),
        r"gpgpu_simulation_rate\s+=\s+(.*)\s+\(inst\/sec\)": round(ratio(so_far[_INSTRUCTIONS], so_far[_SECONDS])),
        r"gpgpu_simulation_rate\s+=\s+(.*)\s+\(cycle\/sec\)": round(cycle_rate),
        f"gpgpu_silicon_slowdown{_VALUE}x": round(ratio(megahertz * 1e6, cycle_rate)),
        "gpu_tot_ipc" + _VALUE: round(ratio(so_far[_INSTRUCTIONS], so_far[_CYCLES]), 4),
    }


def _rows(cell: Cell, layout: Layout) -> dict[str, Values]:
    seconds = {x["index"]: x["emulation_s"] + x["model_s"] for x in cell.run.document["wall_times"]}
    rows: dict[str, Values] = defaultdict(dict)
    so_far: Values = defaultdict(float)
    launches: Counter[str] = Counter()
    for kernel in cell.run.kernels:
        name = f"{kernel.name}--{launches[kernel.name]}" if layout.by_launch else kernel.name
        launches[kernel.name] += 1
        row = rows[name if layout.by_kernel or layout.by_launch else "final_kernel"]
        for title, value in _aggregates(kernel, seconds[kernel.index]).items():
            so_far[title] += value
            row[title] = row.get(title, 0.0) + value
        row |= _others(kernel, so_far)
    for row in rows.values():
        row[_SECONDS] = float(round(row[_SECONDS]))
    if last := rows.get("final_kernel"):
        last |= {title: round(last[title]) for title in so_far} | {_SECONDS: max(1, round(so_far[_SECONDS]))}
    return rows


def _block(title: str, table: Table, names: list[str], configurations: list[str], layout: Layout) -> str:
    rows, columns = (configurations, names) if layout.transposed else (names, configurations)
    lines: list[list[str | float]] = [["CFG" if layout.transposed else "APPS", *columns, *["AVG"] * layout.average]]
    for row in rows:
        values = [table.get((column, row) if layout.transposed else (row, column), "NA") for column in columns]
        known = [value for value in values if not isinstance(value, str)]
        lines.append([row, *values, *[round(statistics.fmean(known), 1) if known else "NA"] * layout.average])
    commas = "," * (len(lines[0]) - 1)
    return f"{'-' * 100}{commas}\n{title}{commas}\n{csv_text(lines)}\n"


def stats_table(cells: list[Cell], build: str, layout: Layout) -> str:
    """A run that did not finish is left as NA, as get_stats.py leaves it."""
    configurations = list(dict.fromkeys(cell.configuration for cell in cells))
    inputs = list(dict.fromkeys(cell.input for cell in cells))
    builds: Table = {}
    tables: dict[str, Table] = defaultdict(dict)
    kernels: dict[str, dict[str, None]] = {name: {} for name in inputs}
    for cell in (cell for cell in cells if cell.is_whole):
        builds[f"{cell.input}--all_kernels", cell.configuration] = build
        for kernel, values in _rows(cell, layout).items():
            kernels[cell.input][kernel] = None
            for title, value in values.items():
                tables[title][f"{cell.input}--{kernel}", cell.configuration] = value
    whole = [f"{name}--all_kernels" for name in inputs]
    names = [f"{name}--{kernel}" for name in inputs for kernel in kernels[name] or ["final_kernel"]]
    blocks = [_block(title, builds, whole, configurations, layout) for title in ("Accel-Sim-build", "GPGPU-Sim-build")]
    return "".join(blocks + [_block(title, table, names, configurations, layout) for title, table in tables.items()])
