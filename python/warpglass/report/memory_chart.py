"""The memory hierarchy as boxes, with the bytes that moved on each link."""

from warpglass.markup import Html, join, key, tag
from warpglass.report.wording import BLUE, GREY, ORANGE, scaled
from warpglass.result_parts import KernelResult, ratio
from warpglass.results import SECTOR_BYTES

_WIDTH, _HEIGHT, _BOX = 1180, 246, 116
_WARPS, _L1, _CROSSBAR, _L2, _DRAM = 8, 272, 536, 800, 1062
_TOP, _UPPER, _LOWER, _LOWER_HEIGHT = 24, 112, 178, 58
_WAVEFRONT_BYTES = 128
_SHARED = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"


def _l1(kind: str) -> str:
    return f"l1tex__t_sectors_pipe_lsu_mem_{kind}.sum"


def _l2(kind: str) -> str:
    return f"lts__t_sectors_srcunit_{kind}.sum"


def _box(x: int, y: int, height: int, title: str, *lines: str) -> Html:
    texts = [title, *filter(None, lines)]
    first = y + height / 2 - 7.5 * (len(texts) - 1) + 4
    return tag(
        "g",
        tag("rect", x=x, y=y, width=_BOX, height=height, rx=4),
        *(tag("text", text, x=x + _BOX / 2, y=first + 15 * at) for at, text in enumerate(texts)),
        class_="unit",
    )


class _Chart:
    def __init__(self, kernel: KernelResult) -> None:
        self.kernel = kernel
        self.shapes: list[Html] = []
        self._arrows: list[tuple[int, int, float, str, float, str]] = []

    def size(self, *counters: str) -> float:
        return SECTOR_BYTES * sum(map(self.kernel.count, counters))

    def share(self, part: str, whole: str, word: str) -> str:
        count = self.kernel.count
        return f"{ratio(count(part), count(whole)):.0%} {word}" if count(whole) else ""

    def busy(self, unit: str) -> str:
        return f"{self.kernel.utilisation.get(unit, 0):.0%} busy"

    def label(self, what: str, moved: float) -> str:
        rate = f", {scaled(1e9 * ratio(moved, self.kernel.time_ns), 'B/s')}" if moved and not what else ""
        return f"{what} {scaled(moved, 'B')}{rate}".strip()

    def link(self, left: int, right: int, y: float, colour: str, moved: float, what: str = "") -> None:
        """Between the boxes that start at `left` and `right`. Reads point left, writes right, and grey both ways."""
        self._arrows.append((left + _BOX, right, y, colour, moved, what))

    def reads_and_writes(self, left: int, right: int, read: float, written: float) -> None:
        self.link(left, right, _TOP + 40, BLUE, read)
        self.link(left, right, _TOP + 84, ORANGE, written)

    def down(self, x: int, moved: float, what: str) -> None:
        """From the upper box to the lower."""
        self.shapes.append(tag("path", d=f"M{x + 20} {_TOP + _UPPER}V{_LOWER}", stroke=GREY, stroke_width=3))
        self.shapes.append(tag("text", self.label(what, moved), x=x + 28, y=(_TOP + _UPPER + _LOWER) / 2 + 4))

    def arrows(self) -> list[Html]:
        most, shapes = max(arrow[4] for arrow in self._arrows), []
        for start, end, y, colour, moved, what in self._arrows:
            left, right = 9 * (colour != ORANGE), 9 * (colour != BLUE)
            heads = f"M{start} {y}l10 -6v12z" * bool(left) + f"M{end} {y}l-10 -6v12z" * bool(right)
            line = tag(
                "path", d=f"M{start + left} {y}H{end - right}", stroke=colour, stroke_width=1 + 6 * ratio(moved, most)
            )
            text = tag("text", self.label(what, moved), x=(start + end) / 2, y=y - 8, text_anchor="middle")
            shapes.append(tag("g", line, tag("path", d=heads, fill=colour), text, opacity=1 if moved else 0.4))
        return shapes


def _sm(chart: _Chart) -> None:
    count, middle = chart.kernel.count, _LOWER + _LOWER_HEIGHT / 2
    hits = chart.share(_l1("global_op_ld_lookup_hit"), _l1("global_op_ld"), "hits")
    conflicts = chart.share("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", _SHARED, "conflicts")
    chart.shapes += [
        tag("rect", x=1, y=1, width=_L1 + _BOX + 8, height=_HEIGHT - 2, rx=6, class_="frame"),
        tag("text", "All SMs", x=_WARPS, y=16),
        _box(_WARPS, _TOP, _LOWER + _LOWER_HEIGHT - _TOP, "Warps"),
        _box(_L1, _TOP, _UPPER, "L1 cache", hits, chart.busy("l1")),
        _box(_L1, _LOWER, _LOWER_HEIGHT, "Shared memory", conflicts),
    ]
    for at, (space, kind) in enumerate((space, kind) for space in ("global", "local") for kind in ("ld", "st")):
        colour, what = (BLUE, "loads") if kind == "ld" else (ORANGE, "stores")
        chart.link(_WARPS, _L1, _TOP + 20 + 28 * at, colour, chart.size(_l1(f"{space}_op_{kind}")), f"{space} {what}")
    chart.link(_WARPS, _L1, middle, GREY, _WAVEFRONT_BYTES * count(_SHARED), "wavefronts of")
    chart.link(_L1, _CROSSBAR, middle - 12, GREY, count("tma.bytes"), "TMA")
    chart.link(_L1, _CROSSBAR, middle + 18, GREY, count("crossbar.remote_shared_bytes"), "other SMs")


def _outside(chart: _Chart) -> None:
    kernel, reads, merged = chart.kernel, chart.size(_l2("tex_op_read")), chart.size("crossbar.merged_sectors")
    writes = chart.size(_l2("tex_op_write"), "l2.atomic_sectors")
    hits = chart.share(_l2("tex_op_read_lookup_hit"), _l2("tex_op_read"), "near hits")
    merges = [f"merges {merged / (reads + merged):.0%}", "of the reads"] if merged else []
    chart.shapes += [
        _box(_CROSSBAR, _TOP, _LOWER + _LOWER_HEIGHT - _TOP, "Crossbar", *merges),
        _box(_L2, _TOP, _UPPER, "L2 cache", hits, chart.busy("l2")),
        _box(_DRAM, _TOP, _UPPER, "DRAM", chart.busy("dram")),
    ]
    # The counters do not tell the crossbar's traffic with L1 from that with TMA, so these links end at the frame.
    chart.reads_and_writes(_L1 + 9, _CROSSBAR, reads + merged, writes)
    chart.reads_and_writes(_CROSSBAR, _L2, reads, writes)
    chart.reads_and_writes(
        _L2, _DRAM, chart.size("dram__sectors_read.sum"), SECTOR_BYTES * kernel.own_dram_write_sectors
    )
    if kernel.parameter("l2.partitions") > 1:
        chart.shapes.append(_box(_L2, _LOWER, _LOWER_HEIGHT, "Other partition", f"link {chart.busy('far_link')}"))
        chart.down(_L2, chart.size(_l2("ltcfabric")), "")
    if host := chart.size("pcie.sectors"):
        chart.shapes.append(_box(_DRAM, _LOWER, _LOWER_HEIGHT, "Host memory", f"{scaled(host, 'B')} over PCIe"))


def memory_chart(kernel: KernelResult) -> Html:
    chart = _Chart(kernel)
    _sm(chart)
    _outside(chart)
    picture = tag("svg", *chart.shapes, *chart.arrows(), viewBox=f"0 0 {_WIDTH} {_HEIGHT}", class_="memory")
    keys = key(BLUE, "reads"), key(ORANGE, "writes and atomics"), key(GREY, "both ways")
    return join([picture, *keys, tag("span", "The links to the SMs' frame include TMA's bytes.", class_="note")])
