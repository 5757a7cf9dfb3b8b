"""A kernel's arithmetic against its traffic, under the roofs of the GPU that was simulated."""

import math
from dataclasses import dataclass

from warpglass.markup import Html, join, key, note, tag
from warpglass.report.wording import BLUE, ORANGE, scaled
from warpglass.result_parts import KernelResult, ratio
from warpglass.results import SECTOR_BYTES, SUB_CORES, dram_peak

_WIDTH, _HEIGHT, _LEFT, _BOTTOM = 560, 230, 64, 34
_LANES = 32


@dataclass(frozen=True)
class Work:
    unit: str
    explanation: str
    amount: float
    peak_per_cycle: float


def work_of(kernel: KernelResult) -> Work:
    """That of the busiest floating-point unit, or instructions where none has much to do."""
    sub_cores = kernel.parameter("chip.sms") * SUB_CORES
    tensor_rate = 2 * kernel.parameter("tensor.rate") / SUB_CORES
    tensor_work = kernel.count("sm__pipe_tensor_cycles_active.sum") * tensor_rate
    works = [Work("FLOP", "Tensor-core work, as 16-bit FLOP", tensor_work, tensor_rate * sub_cores)]
    for pipe, unit in kernel.units.items():
        if not unit.flop:
            continue
        rate = unit.flop * _LANES / kernel.parameter(unit.interval)
        explanation = f"Work of the {unit.title}, with each instruction as a full multiply-add"
        works.append(Work("FLOP", explanation, kernel.count(f"busy.{pipe}") * rate, rate * sub_cores))
    busiest = max(works, key=lambda work: work.amount / work.peak_per_cycle)
    issued = Work("inst", "Warp instructions", kernel.warp_instructions, sub_cores)
    return busiest if busiest.amount / busiest.peak_per_cycle >= 0.05 * issued.amount / sub_cores else issued


def _levels(kernel: KernelResult) -> list[tuple[str, str, float, float]]:
    """Name, colour, bytes moved and peak bytes a second."""
    dram = kernel.count("dram__sectors_read.sum") + kernel.own_dram_write_sectors
    l2 = sum(kernel.count(f"lts__t_sectors_srcunit_tex_op_{kind}.sum") for kind in ("read", "write"))
    l2_peak = 1e6 * math.prod(kernel.parameter(f"l2.{key}") for key in ("clock", "slices", "slice_bandwidth"))
    return [
        ("DRAM", BLUE, dram * SECTOR_BYTES, 1e9 * dram_peak(kernel.parameters)),
        ("L2", ORANGE, l2 * SECTOR_BYTES, l2_peak),
    ]


class _Axes:
    """Both logarithmic, and in whole decades."""

    def __init__(self, xs: list[float], ys: list[float]) -> None:
        self.xs = range(math.floor(math.log10(min(xs) / 3)), math.ceil(math.log10(max(xs) * 3)) + 1)
        self.ys = range(math.floor(math.log10(min(ys) / 3)), math.ceil(math.log10(max(ys) * 1.5)) + 1)

    def x(self, value: float) -> float:
        return _LEFT + (math.log10(value) - self.xs[0]) / (len(self.xs) - 1) * (_WIDTH - _LEFT - 20)

    def y(self, value: float) -> float:
        return 8 + (self.ys[-1] - math.log10(value)) / (len(self.ys) - 1) * (_HEIGHT - _BOTTOM - 8)

    def grid(self, unit: str) -> Html:
        bottom, parts = _HEIGHT - _BOTTOM, []
        for value in (10.0**power for power in self.xs):
            parts.append(tag("path", d=f"M{self.x(value):.0f} 8V{bottom}", stroke="#e6eaee"))
            parts.append(tag("text", f"{value:g}", x=self.x(value), y=bottom + 14, text_anchor="middle"))
        for value in (10.0**power for power in self.ys):
            parts.append(tag("path", d=f"M{_LEFT} {self.y(value):.0f}H{_WIDTH - 20}", stroke="#e6eaee"))
            parts.append(tag("text", scaled(value, ""), x=_LEFT - 6, y=self.y(value) + 4, text_anchor="end"))
        parts.append(tag("text", f"{unit} a byte", x=(_LEFT + _WIDTH) / 2, y=_HEIGHT - 3, text_anchor="middle"))
        parts.append(tag("text", f"{unit}/s", transform=f"translate(10 {bottom // 2}) rotate(-90)"))
        return join(parts)


def roofline(kernel: KernelResult) -> Html:
    work, levels = work_of(kernel), _levels(kernel)
    rate = 1e9 * ratio(work.amount, kernel.time_ns)
    if rate <= 0 or kernel.own_cycles <= 0:
        return note("The kernel did no work.")
    peak = 1e9 * work.peak_per_cycle * kernel.own_cycles / kernel.time_ns
    intensities = [work.amount / moved for _, _, moved, _ in levels if moved > 0]
    axes = _Axes(intensities + [peak / bandwidth for *_, bandwidth in levels], [rate, peak])
    shapes, keys = [axes.grid(work.unit)], []
    # The dots differ in size, since they coincide when all reads miss in L2.
    for (name, colour, moved, bandwidth), radius in zip(levels, (7, 4), strict=True):
        start = max(10.0 ** axes.xs[0], 10.0 ** axes.ys[0] / bandwidth)
        corners = ((start, start * bandwidth), (peak / bandwidth, peak), (10.0 ** axes.xs[-1], peak))
        points = " ".join(f"{axes.x(x):.1f},{axes.y(y):.1f}" for x, y in corners)
        shapes.append(tag("polyline", points=points, fill="none", stroke=colour, stroke_width=1.5))
        if moved > 0:
            shapes.append(tag("circle", cx=axes.x(work.amount / moved), cy=axes.y(rate), r=radius, fill=colour))
        intensity = f"{work.amount / moved:.3g} {work.unit} a byte" if moved > 0 else "no traffic"
        label = f"{name}: {intensity}; peak {scaled(bandwidth, 'B/s')}"
        keys.append(key(colour, label))
    summary = f"{work.explanation}: {scaled(rate, work.unit + '/s')} of {scaled(peak, work.unit + '/s')}."
    return join([tag("svg", *shapes, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", class_="roofline"), *keys, note(summary)])
