"""Names what limits a kernel, from its counters alone. docs/reports.md gives the rules."""

from collections.abc import Mapping
from dataclasses import dataclass

from warpglass.report.wording import counted, duration, scaled, stall_meaning
from warpglass.result_parts import KernelResult, ratio
from warpglass.results import SECTOR_BYTES, SUB_CORES

# A unit that is in use for this much of the time sets the pace; the rest is ramp-up, tail and imperfect overlap.
_SATURATED = 0.55
# Some units are busy because they serve another, so if that other is nearly as busy, it is the cause.
_SERVES_PIPES = ("issue", "l1")
_SERVES = {"l2": ("dram", "tensor"), "far_link": ("dram",)}
_NEARLY = 0.8
_AS_BUSY = 0.95
# With less than this share of the SMs at work, the idle ones are worth naming.
_MOST_SMS = 0.75
_LIMIT_NAMES = {"issue": "instruction issue", "l1": "L1 and shared-memory bandwidth"}
_BARRIER_STALLS = "smsp__warps_issue_stalled_barrier.sum"
_STALL_LIMITS = {
    "barrier": "barriers",
    "membar": "memory barriers",
    "short_scoreboard": "shared-memory or special-function latency",
    "mio_throttle": "the load/store queue",
    "lg_throttle": "the queue of global accesses",
    "gmma": "the WGMMA queue",
    "no_instruction": "instruction fetch",
    "imc_miss": "constant fetch",
    "branch_resolving": "branch latency",
    "sleeping": "sleeping warps",
    "drain": "store latency",
}


@dataclass(frozen=True)
class Limit:
    name: str
    evidence: str

    @property
    def sentence(self) -> str:
        return f"Limited by {self.name}: {self.evidence}."


def find_limit(kernel: KernelResult) -> Limit:
    of_gpu = _saturated_unit(kernel) or _block_launch(kernel) or _too_short(kernel)
    limit = of_gpu or _idle_sms(kernel) or _latency(kernel)
    blocks, sms = float(kernel.document["blocks"]), kernel.parameter("chip.sms")
    if blocks > _MOST_SMS * sms:
        return limit
    idle = f"{counted(blocks, 'block')} leave{'s' * (blocks == 1)} {sms - blocks:,.0f} of the {sms:,.0f} SMs idle"
    if of_gpu or blocks > sms / 2:
        return Limit(limit.name, f"{limit.evidence}. Also, its {idle}")
    rest = _busy_sms(kernel) or _latency(kernel)
    return Limit("a small grid", f"its {idle}. The rest are limited by {rest.name}: {rest.evidence}")


def _busiest(kernel: KernelResult, utilisation: Mapping[str, float]) -> tuple[str, float]:
    ranked = sorted(utilisation.items(), key=lambda item: -item[1])
    top, most = ranked[0]
    causes = kernel.units_at("pipe") if top in _SERVES_PIPES else _SERVES.get(top, ())
    served = (item for item in ranked if item[0] in causes and item[1] >= _NEARLY * most)
    return next(served, ranked[0])


def _unit_as_limit(kernel: KernelResult, unit: str) -> str:
    return _LIMIT_NAMES.get(unit, f"the {kernel.unit_title(unit)}")


def _saturated_unit(kernel: KernelResult) -> Limit | None:
    unit, share = _busiest(kernel, kernel.utilisation)
    if max(kernel.utilisation.values()) < _SATURATED:
        return None
    busy = f"busy {share:.0%} of the time"
    others = {name: value for name, value in kernel.utilisation.items() if name not in (unit, "issue")}
    second = max(others, key=lambda name: others[name])
    against = f"against {others[second]:.0%} for the {kernel.unit_title(second)}"
    if others[second] >= _AS_BUSY * share:
        against += ", so expect little from easing only one of them"
    if unit == "dram":
        moved = SECTOR_BYTES * (kernel.count("dram__sectors_read.sum") + kernel.own_dram_write_sectors)
        rate = ratio(moved, kernel.time_ns)
        return Limit("DRAM bandwidth", f"moving {scaled(moved, 'B')} at {rate:,.0f} GB/s keeps it {busy}, {against}")
    conflicts = ratio(kernel.count("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"), kernel.count("busy.l1"))
    if unit == "l1" and conflicts >= 1 / 3:
        evidence = f"the data array is {busy}, and conflicts cause {conflicts:.0%} of that"
        return Limit("shared-memory bank conflicts", evidence)
    return Limit(_unit_as_limit(kernel, unit), f"{busy}, {against}")


def _block_launch(kernel: KernelResult) -> Limit | None:
    blocks, interval = float(kernel.document["blocks"]), kernel.parameter("launch.block_interval")
    share = min(1.0, ratio(blocks * interval, kernel.own_cycles))
    if share < _SATURATED:
        return None
    evidence = f"{counted(blocks, 'block')} at {interval:g} cycles each take {share:.0%} of the time"
    return Limit("the rate of block launches", evidence)


def _too_short(kernel: KernelResult) -> Limit | None:
    gap = kernel.gap_ns
    if kernel.time_ns >= gap:
        return None
    evidence = f"it runs for {duration(kernel.time_ns)}, less than the {duration(gap)} between two launches"
    return Limit("launch overhead", evidence)


def _sm_activity(kernel: KernelResult) -> float:
    return ratio(kernel.count("sm__cycles_active.avg"), kernel.own_cycles)


def _busy_sms(kernel: KernelResult) -> Limit | None:
    """The unit that is saturated while an SM has work."""
    outside = kernel.units_at("chip")
    unit, share = _busiest(kernel, {unit: share for unit, share in kernel.utilisation.items() if unit not in outside})
    if (share := min(1.0, ratio(share, _sm_activity(kernel)))) < _SATURATED:
        return None
    return Limit(_unit_as_limit(kernel, unit), f"busy {share:.0%} of the time that an SM has work")


def _idle_sms(kernel: KernelResult) -> Limit | None:
    active, busy = _sm_activity(kernel), _busy_sms(kernel)
    if active > _MOST_SMS or not busy:
        return None
    evidence = (
        f"with {counted(float(kernel.document['blocks']), 'block')}, the average SM has work for {active:.0%} of the "
        f"time, and is then limited by {busy.name}: {busy.evidence}"
    )
    return Limit("idle SMs", evidence)


def _latency(kernel: KernelResult) -> Limit:
    stalls = {name: share for name, share in kernel.stall_shares().items() if not name.endswith("selected")}
    reason, share = next(iter(stalls.items()), ("wait", 0.0))
    name, detail = _STALL_LIMITS.get(reason, "instruction latency"), ""
    if reason == "long_scoreboard":
        name, detail = _memory_latency(kernel)
    if reason == "barrier" and 2 * kernel.count("wgmma.result_waits") > kernel.count(_BARRIER_STALLS):
        name = "WGMMA latency"
    warps = ratio(kernel.count("sm__warps_active.sum"), kernel.count("sm__cycles_active.sum"))
    if share < 1 / 3 and warps <= 2 * SUB_CORES:
        name, detail = "too few warps to hide latency", ", the commonest of several waits"
    active = _sm_activity(kernel)
    idle = f", the average SM is idle {1 - active:.0%} of the time" if active < 0.5 else ""
    busiest = max(0.01, *kernel.utilisation.values())
    evidence = (
        f"warps wait for {stall_meaning(reason)} in {share:.0%} of their cycles{detail}; an SM with work holds "
        f"{counted(round(warps), 'warp')}{idle}, and no unit is busy more than {busiest:.0%} of the time"
    )
    return Limit(name, evidence)


def _memory_latency(kernel: KernelResult) -> tuple[str, str]:
    reads = kernel.count("lts__t_sectors_srcunit_tex_op_read.sum")
    if kernel.count("crossbar.remote_shared_bytes") > SECTOR_BYTES * reads:
        return "remote shared memory", ", and more data comes from other SMs than from L2"
    if kernel.count("l2.atomic_sectors") > reads:
        return "atomic latency", ", and L2 sees more atomics than reads"
    loads = kernel.count("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum")
    if kernel.count("tma.bytes") > SECTOR_BYTES * loads:
        return "waits in the TMA pipeline", ", and TMA moves more than loads do (a timeline shows who waits for whom)"
    l1_hits = kernel.count("l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum")
    if l1_hits > 10 * reads:
        return "L1 latency", f", and {ratio(l1_hits, loads):.0%} of the loads hit in L1"
    misses = reads - kernel.count("lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum")
    from_dram = ratio(min(misses, kernel.count("dram__sectors_read.sum")), reads)
    if from_dram >= 1 / 3:
        return "DRAM latency", f", and {from_dram:.0%} of the reads of L2 go on to DRAM"
    return "L2 latency", f", and L2 serves {1 - from_dram:.0%} of its reads without DRAM"
