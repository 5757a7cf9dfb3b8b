"""When a run's launches, copies and memsets ran: as a list if they are few, and else as a strip for each stream."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from warpglass.markup import Html, bar, key, note, panel, scrolling, table, tag
from warpglass.report.distinct import grouped, time_of
from warpglass.report.limit import find_limit
from warpglass.report.links import Links
from warpglass.report.strips import COLUMNS, Strips
from warpglass.report.wording import BLUE, GREY, ORANGE, PALETTE, duration, scaled
from warpglass.result_parts import KernelResult, Node, TransferResult, ratio

_MOST_LISTED = 40
_MOST_STREAMS = 12
_THINNEST_BAR = 0.002


class Extent:
    """From the first start to the last end, cut into equal columns."""

    def __init__(self, nodes: Sequence[Node], columns: int = COLUMNS) -> None:
        self.start_ns = min(node.start_ns for node in nodes)
        self.nanoseconds = max(node.end_ns for node in nodes) - self.start_ns
        self.columns = columns

    def cover(self, node: Node) -> Iterator[tuple[int, float]]:
        """The columns in which the node ran, each with the share of it that the node covers."""
        first, last = (self.columns * ratio(x - self.start_ns, self.nanoseconds) for x in (node.start_ns, node.end_ns))
        for column in range(int(first), min(int(last) + 1, self.columns)):
            yield column, min(last, column + 1) - max(first, column)


def _listed(nodes: list[KernelResult | TransferResult], links: Links) -> Html:
    extent = Extent(nodes)

    def row(node: KernelResult | TransferResult) -> list[str]:
        if isinstance(node, KernelResult):
            index, name, limit, colour = str(node.index), links.to([node], node.short_name), find_limit(node).name, BLUE
        else:
            index, name, limit, colour = "", tag("span", f"{node.name}, {scaled(node.bytes, 'B')}"), "", ORANGE
        before = ratio(node.start_ns - extent.start_ns, extent.nanoseconds)
        width = max(ratio(node.time_ns, extent.nanoseconds), _THINNEST_BAR)
        place = [str(node.stream), duration(node.start_ns), duration(node.time_ns)]
        return [index, name, node.tag, limit, *place, bar((before, "transparent"), (width, colour))]

    layer = "layer" if any(node.tag for node in nodes) else ""
    header = ["", "work", layer, "limited by", "stream", "start", "time", ""]
    listed = table(header, map(row, sorted(nodes, key=lambda node: node.start_ns)), "ntttnnnw")
    return panel("Work in order of start", scrolling(listed), wide=True)


def _name(node: KernelResult | TransferResult) -> str:
    return node.short_name if isinstance(node, KernelResult) else node.name


def _drawn(nodes: list[KernelResult | TransferResult]) -> Html:
    extent, by_name = Extent(nodes), grouped(nodes, _name)
    colours = dict(zip(sorted(by_name, key=lambda name: -time_of(by_name[name])), PALETTE, strict=False))
    by_stream = grouped(nodes, lambda node: node.stream)
    named = sorted(by_stream, key=lambda stream: -time_of(by_stream[stream]))[:_MOST_STREAMS]
    rows = grouped(nodes, lambda node: f"stream {node.stream}" if node.stream in named else "other streams")
    strips = Strips(extent.nanoseconds)
    for title, row in rows.items():
        columns: list[dict[str, float]] = [defaultdict(float) for _ in range(COLUMNS)]
        for node in row:
            for column, share in extent.cover(node):
                columns[column][colours.get(_name(node), GREY)] += share
        strips.add_colours(title, [max(shares, key=shares.__getitem__, default="") for shares in columns])
    keys = [key(colour, name) for name, colour in colours.items()] + [key(GREY, "others")] * (
        len(by_name) > len(colours)
    )
    remark = note("Each point has the colour of the work that ran longest in it. `sim --timeline` shows every launch.")
    return panel("Work over time", strips.picture("schedule"), *keys, remark, wide=True)


def schedule(nodes: list[KernelResult | TransferResult], links: Links) -> Html:
    return _listed(nodes, links) if len(nodes) <= _MOST_LISTED else _drawn(nodes)
