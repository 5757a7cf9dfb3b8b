"""How each parameter follows from the readings.

Most readings span several parameters: an L2 hit crosses two links and a slice. Such a reading is compared with the same
one on the GPU that the base preset describes, and one parameter takes up the difference.
"""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from warpglass.calibration.readings import Readings

_SLICE_BYTES = 640 * 1024  # the same on every Hopper die
_CHANNEL_BITS = 64
_EARLY_LAUNCHES = 7  # launch.profiler_early_launches


class Use(Enum):
    DIRECT = "the value itself"
    SHIFT = "the base's value, plus the difference from its reading"
    SCALE = "the base's value, times the ratio to its reading"


@dataclass(frozen=True)
class Rule:
    key: str
    use: Use
    origin: str
    read: Callable[[Readings], float | list[int]]
    decimals: int = 0
    most: float = math.inf


def _of(key: str, use: Use, reading: str, decimals: int = 0) -> Rule:
    return Rule(key, use, reading, lambda r: r[reading], decimals)


def _excess(key: str, use: Use, reading: str, over: str, each_of: int = 1) -> Rule:
    return Rule(key, use, f"{reading} less {over}", lambda r: (r[reading] - r[over]) / each_of)


def _per_l2_cycle(key: str, reading: str) -> Rule:
    return Rule(key, Use.SCALE, reading, lambda r: r[reading] * _sm_mhz(r) / _l2_mhz(r))


def _per_further_launch(key: str, width: int, mode: str) -> Rule:
    """With enough branches of empty kernels, the front end sets the pace."""
    deep, shallow = (f"branches.width_{width}_depth_{depth}_spin_0.{mode}_ns" for depth in (5, 1))
    return Rule(key, Use.SHIFT, deep, lambda r: (r[deep] - r[shallow]) / (4 * width))


def _bandwidth(key: str, time_of_64_mib: str) -> Rule:
    return Rule(key, Use.SCALE, time_of_64_mib, lambda r: 2**26 / r[time_of_64_mib], decimals=1)


def _copy_round_trip(r: Readings) -> float:
    """Engines poll for each other, so one reading may be off by microseconds."""
    names = (f"copy_sizes.to_device.bytes_{2**power}" for power in (12, 13, 14, 15, 18, 20, 22))
    return statistics.median(r[f"{name}.with_kernel.stream_ns"] - r[f"{name}.stream_ns"] for name in names)


def _sm_mhz(r: Readings) -> float:
    """Timing is coarser than the driver's figure, which holds unless the GPU ran clearly below it."""
    top, timed = r["chip.top_sm_mhz"], statistics.fmean(r.series("clock.idle.mhz"))
    return top if abs(timed / top - 1) < 0.01 else round(timed)


def _l2_mhz(r: Readings) -> float:
    launch = "cold.dram.read_mib_512."
    return round(1000 * r[launch + "lts__cycles_elapsed.max"] / r[launch + "gpu__time_duration.sum"])


def _cycles(r: Readings, nanoseconds: str) -> float:
    return r[nanoseconds] * _sm_mhz(r) / 1000


def _slices(r: Readings) -> float:
    return round(r["chip.l2_bytes"] / _SLICE_BYTES)


def _gpc_sms(r: Readings) -> list[int]:
    """Pairs of SMs that join no large cluster belong to the GPCs that seem smallest. The first GPC has most of them."""
    groups = sorted(map(int, r.series("chip.group_sizes")))
    sizes = [size for size in groups if size > 2] or [0]
    for pair in (size for size in groups if size <= 2):
        sizes[sizes.index(min(sizes))] += pair
    return sizes


def _unclustered_sms(r: Readings) -> float:
    return min(sum(size for size in r.series("chip.group_sizes") if size <= 2), _gpc_sms(r)[0] // 4 * 2)


def _fixed_cost(r: Readings) -> float:
    launches = (
        f"cold.fixed_cost.{kind}_{repeat}." for kind in ("empty", "wave", "load_then_store") for repeat in range(3)
    )
    return statistics.median(r[name + "cycles"] - r[name + "sm__cycles_active.max"] for name in launches)


def _late_cost(r: Readings) -> float:
    cycles = [r[f"cold.late_cost.empty_{launch}.cycles"] for launch in range(21)]
    return statistics.median(cycles[_EARLY_LAUNCHES:]) - statistics.median(cycles[:_EARLY_LAUNCHES])


def _busy_clock_ratio(r: Readings, name: str) -> float:
    return statistics.fmean(r.series(f"clock.{name}.mhz", least_length=3)[2:10]) / _sm_mhz(r)


def _far_hop(r: Readings) -> float:
    """Half of the lines that another partition read first are far: the two quartiles are a round trip apart."""
    name = "latency.l2_first_other_partition"
    return (r.percentile(name, 75) - r.percentile(name, 25)) / 2 * _l2_mhz(r) / _sm_mhz(r)


def _dram_ns(r: Readings) -> float:
    return (r.percentile("latency.dram", 25) - r["latency.l2_repeated"]) * 1000 / _sm_mhz(r)


def _refresh_ns(r: Readings) -> float:
    return r["refresh.delays"] * 1000 / _sm_mhz(r)


def _dram_efficiency(r: Readings) -> float:
    bytes_per_ns = (512 - 128) * 2**20 / (r["dram.read_mib_512.repeated_ns"] - r["dram.read_mib_128.repeated_ns"])
    return bytes_per_ns / (r["chip.dram_mhz"] * 2 * r["chip.dram_bits"] / 8 / 1000)


RULES = [
    _of("chip.architecture", Use.DIRECT, "chip.architecture"),
    _of("chip.sms", Use.DIRECT, "chip.sms"),
    Rule("chip.gpcs", Use.DIRECT, "chip.group_sizes", lambda r: len(_gpc_sms(r))),
    Rule("chip.gpc_sms", Use.DIRECT, "chip.group_sizes", _gpc_sms),
    Rule("chip.unclustered_sms", Use.DIRECT, "chip.group_sizes", _unclustered_sms),
    Rule("chip.sm_clock", Use.DIRECT, "clock.idle.mhz", _sm_mhz),
    Rule(
        "chip.tensor_clock_drop",
        Use.SHIFT,
        "clock.wgmma_one_sm.mhz",
        lambda r: 1 - _busy_clock_ratio(r, "wgmma_one_sm"),
        3,
    ),
    Rule("launch.profiler_overhead", Use.SHIFT, "cold.fixed_cost", _fixed_cost),
    Rule("launch.profiler_late_overhead", Use.SHIFT, "cold.late_cost", _late_cost),
    _of("launch.unclustered_period", Use.SCALE, "first_wave.period_of_first_sm"),
    _of("launch.sm_block_interval", Use.SHIFT, "blocks.threads_128.first_wave_spacing_on_sm"),
    _of("launch.warp_interval", Use.SCALE, "blocks.threads_1024.first_to_last_warp", 1),
    Rule(
        "launch.cluster_interval",
        Use.SCALE,
        "launch.cluster_2.thousand_blocks_ns",
        lambda r: _cycles(r, "launch.cluster_2.thousand_blocks_ns"),
    ),
    _of("launch.gap", Use.SHIFT, "launch.empty_wave.stream_ns"),
    _per_further_launch("launch.fetch_interval", 8, "stream"),
    Rule(
        "launch.event_gap",
        Use.SHIFT,
        "branches.two_hops.stream_ns",
        lambda r: r["branches.two_hops.stream_ns"] / 2 - r["chains.spin.stream_ns"],
    ),
    Rule(
        "launch.switch_gap",
        Use.SCALE,
        "branches.fork_of_4.stream_ns",
        lambda r: (r["branches.fork_of_4.stream_ns"] - r["branches.fork_of_2.stream_ns"]) / 2,
    ),
    _of("launch.dependent_gap", Use.SHIFT, "dependent_launch.no_trigger.empty.stream_ns"),
    _of("launch.dependent_release", Use.SHIFT, "dependent_launch.early_trigger.spin.stream_ns"),
    Rule(
        "launch.block_interval",
        Use.SCALE,
        "launch.threads_128.thousand_blocks_ns",
        lambda r: _cycles(r, "launch.threads_128.thousand_blocks_ns") / 1000,
        decimals=2,
    ),
    # Straight graphs are slower after other probes than before; those with branches are not.
    Rule("graph.gap", Use.SHIFT, "branches.fork_of_2.graph_ns", lambda r: r["branches.fork_of_2.graph_ns"] / 2),
    Rule(
        "graph.start_gap",
        Use.SHIFT,
        "chains.graph_of_4.replay_ns",
        lambda r: r["chains.graph_of_4.replay_ns"] - 4 * r["chains.empty.graph_ns"],
    ),
    _excess(
        "graph.parameter_latency",
        Use.SHIFT,
        "carry_over.increment.width_8.cold_ns",
        "carry_over.increment.width_8.warm_ns",
    ),
    _per_further_launch("graph.interval", 16, "graph"),
    _of("graph.dependent_gap", Use.SHIFT, "dependent_launch.early_trigger.empty.graph_ns"),
    _of("graph.dependent_release", Use.SHIFT, "dependent_launch.early_trigger.spin.graph_ns"),
    Rule("copy.end_gap", Use.SHIFT, "copy_sizes.to_device.*.with_kernel", _copy_round_trip),
    _of("copy.setup", Use.SHIFT, "copy_sizes.to_host.bytes_4096.stream_ns"),
    _of("copy.inline_time", Use.SHIFT, "copy_sizes.memset.bytes_4.stream_ns"),
    _bandwidth("pcie.bandwidth", "copy_sizes.to_device.bytes_67108864.stream_ns"),
    _bandwidth("pcie.pageable_bandwidth", "copy_shapes.pageable.to_device.bytes_67108864_ns"),
    _of("pcie.latency", Use.SHIFT, "host_memory.load_ns"),
    _of("sm.warps", Use.DIRECT, "chip.warps"),
    _of("sm.blocks", Use.DIRECT, "chip.blocks"),
    _of("sm.registers", Use.DIRECT, "chip.registers"),
    _of("sm.branch_latency", Use.SHIFT, "pipes.loop_turn_warps_1"),
    _of("sm.barrier_latency", Use.SHIFT, "sync.barrier_warps_4"),
    _excess("sm.barrier_interval", Use.DIRECT, "sync.barrier_warps_16", "sync.barrier_warps_8", each_of=8),
    _of("sm.mbarrier_wake_latency", Use.DIRECT, "mbarrier.warp.arrival_to_wake"),
    _of("sm.cluster_barrier_latency", Use.SHIFT, "sync.relaxed_cluster_barrier_blocks_2_warps_1"),
    _of("sm.block_fence_latency", Use.SHIFT, "sync.fence_block_warps_1"),
    _of("sm.gpu_fence_latency", Use.SHIFT, "sync.fence_gpu_warps_1"),
    _excess("sm.gpu_fence_interval", Use.SHIFT, "sync.fence_gpu_warps_16", "sync.fence_gpu_warps_1", each_of=15),
    _excess("sm.wide_product_cycles", Use.DIRECT, "pipes.multiply_high.warp_interval", "pipes.multiply_high.interval"),
    _of("sm.proxy_fence_latency", Use.SHIFT, "sync.proxy_fence_warps_1"),
    _of("sm.exit_latency", Use.SHIFT, "blocks.threads_384_whole_sm.exit_to_successor"),
    _of("pipe.fp32_interval", Use.DIRECT, "pipes.fp32.interval"),
    _of("pipe.multiply_interval", Use.DIRECT, "pipes.multiply.interval"),
    _of("pipe.alu_interval", Use.DIRECT, "pipes.alu.interval"),
    _of("pipe.half_interval", Use.SCALE, "pipes.half.interval"),
    _of("pipe.fp64_interval", Use.DIRECT, "pipes.fp64.interval"),
    _of("pipe.special_interval", Use.DIRECT, "pipes.exp2.interval"),
    _of("pipe.special_latency", Use.SHIFT, "pipes.exp2.latency"),
    _of("pipe.special_register_latency", Use.SHIFT, "pipes.special_register.latency"),
    _of("pipe.shuffle_latency", Use.SHIFT, "pipes.shuffle.latency"),
    _excess("pipe.warp_reduce_latency", Use.SHIFT, "pipes.warp_sum.latency", "pipes.shuffle.latency"),
    _of("pipe.arithmetic_latency", Use.DIRECT, "pipes.fp32.latency"),
    _of("pipe.fp64_latency", Use.DIRECT, "pipes.fp64.latency"),
    Rule(
        "tensor.rate",
        Use.SCALE,
        "wgmma.shared_n256.interval",
        lambda r: 64 * 256 * 16 / r["wgmma.shared_n256.interval"],
    ),
    Rule(
        "tensor.mma_efficiency",
        Use.SCALE,
        "pipes.mma_f16_k16.interval",
        lambda r: r["wgmma.shared_n256.interval"] / 32 / r["pipes.mma_f16_k16.interval"],
        decimals=2,
    ),
    Rule(
        "tensor.wgmma_latency",
        Use.SHIFT,
        "wgmma.shared_n64.turn_of_one",
        lambda r: r["wgmma.shared_n64.turn_of_one"] - r["wgmma.shared_n64.interval"],
    ),
    _excess("tensor.mma_latency", Use.DIRECT, "pipes.mma_f16_k16.latency", "pipes.mma_f16_k16.interval"),
    _excess(
        "fetch.parameter_refetch", Use.SHIFT, "carry_over.width_4.graph.touches", "carry_over.width_4.stream.touches"
    ),
    _excess("fetch.indexed_miss_latency", Use.SHIFT, "fetch.parameter_indexed.sm", "fetch.parameter_operand.sm"),
    _of("fetch.gpc_latency", Use.SHIFT, "fetch.parameter_operand.sm"),
    _of("l1.reserved_shared", Use.DIRECT, "chip.reserved_shared_bytes"),
    _of("l1.hit_latency", Use.SHIFT, "l1.global_chase_stride_0"),
    _of("l1.shared_latency", Use.SHIFT, "l1.shared_load_4_stride_4.chained"),
    _of("l1.shared_banks", Use.DIRECT, "l1.shared_load_4_stride_128.interval"),
    Rule(
        "l1.tags_per_cycle",
        Use.DIRECT,
        "l1.global_load_4_stride_132.interval",
        lambda r: 32 / r["l1.global_load_4_stride_132.interval"],
    ),
    _excess(
        "l1.wavefront_interval",
        Use.DIRECT,
        "l1.shared_load_4_stride_128.warp_interval",
        "l1.shared_load_4_stride_16.warp_interval",
        each_of=32 - 4,
    ),
    Rule(
        "l1.order_marker_cycles",
        Use.SHIFT,
        "load_store_queue.loads_and_barrier_of_64",
        lambda r: 2 * (r["load_store_queue.loads_and_barrier_of_64"] - r["load_store_queue.loads_alone"]),
        decimals=1,
    ),
    _of("tma.command_interval", Use.DIRECT, "tma.load.small_command_interval"),
    _excess("tma.line_interval", Use.SCALE, "tma.load.latency_8_kib", "tma.load.latency"),
    _excess("tma.commit_latency", Use.SHIFT, "tma.store.latency", "tma.store.issue"),
    Rule(
        "tma.descriptor_latency",
        Use.SHIFT,
        "tma_first.load.sm",
        lambda r: r.series("tma_first.load.sm")[0] - r["tma_first.load.sm"],
    ),
    Rule(
        "crossbar.sm_request_interval",
        Use.DIRECT,
        "bandwidth.sm.read_one_sector_lines",
        lambda r: 1 / r["bandwidth.sm.read_one_sector_lines"],
    ),
    _per_l2_cycle("crossbar.gpc_request_rate", "bandwidth.gpc.read_one_sector_lines"),
    _of("crossbar.sm_read_bandwidth", Use.SCALE, "bandwidth.sm.read_bytes"),
    _of("crossbar.sm_write_bandwidth", Use.SCALE, "bandwidth.sm.write_bytes"),
    _per_l2_cycle("crossbar.gpc_read_bandwidth", "bandwidth.gpc.read_bytes"),
    _per_l2_cycle("crossbar.gpc_write_bandwidth", "bandwidth.gpc.write_bytes"),
    _of("crossbar.remote_shared_latency", Use.SHIFT, "remote_shared.cluster_2_active_1.load_chained"),
    _of("crossbar.remote_shared_bandwidth", Use.SCALE, "remote_shared.cluster_2_active_1.load_bytes", 1),
    Rule("l2.size", Use.DIRECT, "chip.l2_bytes", lambda r: r["chip.l2_bytes"] / 2**20, 2),
    Rule("l2.slices", Use.DIRECT, "chip.l2_bytes, at 640 KiB a slice", _slices),
    Rule("l2.clock", Use.DIRECT, "cold.dram.read_mib_512", _l2_mhz),
    Rule(
        "l2.latency",
        Use.SHIFT,
        "latency.l2_repeated_by_sm",
        lambda r: r["latency.l2_repeated_by_sm"] * _l2_mhz(r) / _sm_mhz(r),
    ),
    Rule("l2.far_latency", Use.SHIFT, "latency.l2_first_other_partition", _far_hop),
    _per_l2_cycle("l2.far_bandwidth", "sharing.partition_first_touch_bytes"),
    Rule(
        "l2.atomic_interval",
        Use.SCALE,
        "atomics.reduce.chip.one_line",
        lambda r: r["atomics.reduce.chip.one_line"] * _l2_mhz(r) / _sm_mhz(r),
        decimals=2,
    ),
    Rule(
        "l2.float_atomic_passes",
        Use.SCALE,
        "atomics.reduce_float.sm.one_word",
        lambda r: r["atomics.reduce_float.sm.one_word"] / r["atomics.reduce.sm.one_word"],
    ),
    _of("dram.clock", Use.DIRECT, "chip.dram_mhz"),
    _of("dram.bus_width", Use.DIRECT, "chip.dram_bits"),
    Rule("dram.channels", Use.DIRECT, "chip.dram_bits, at 64 a channel", lambda r: r["chip.dram_bits"] / _CHANNEL_BITS),
    Rule("dram.efficiency", Use.SCALE, "dram.read_mib_512.repeated_ns", _dram_efficiency, decimals=3, most=1),
    Rule("dram.latency", Use.SHIFT, "latency.dram", _dram_ns),
    Rule(
        "dram.activate_interval",
        Use.SCALE,
        "dram.million_reads_stride_1024.repeated_ns",
        lambda r: r["dram.million_reads_stride_1024.repeated_ns"] * r["chip.dram_bits"] / _CHANNEL_BITS,
        decimals=1,
    ),
    Rule("dram.refresh", Use.SCALE, "refresh.delays", _refresh_ns),
    Rule(
        "dram.refresh_interval",
        Use.SCALE,
        "refresh.delayed_share",
        lambda r: _refresh_ns(r) / r["refresh.delayed_share"],
    ),
]
