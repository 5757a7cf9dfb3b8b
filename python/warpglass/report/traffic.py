"""The bytes that pass each level of memory."""

from warpglass.markup import Html, bar, table
from warpglass.report.wording import BLUE, ORANGE, scaled
from warpglass.results import SECTOR_BYTES, Kernel, ratio

_WAVEFRONT_BYTES = 128


def traffic(kernel: Kernel) -> Html:
    def size(*counters: str) -> float:
        return SECTOR_BYTES * sum(map(kernel.count, counters))

    def share(part: str, whole: str, word: str) -> str:
        return f"{ratio(kernel.count(part), kernel.count(whole)):.0%} {word}" if kernel.count(whole) else ""

    l1, l2 = "l1tex__t_sectors_pipe_lsu_mem_{}.sum".format, "lts__t_sectors_srcunit_{}.sum".format
    wavefronts = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"
    conflicts = share("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", wavefronts, "conflicts")
    l1_hits = share(l1("global_op_ld_lookup_hit"), l1("global_op_ld"), "hits")
    l2_hits = share(l2("tex_op_read_lookup_hit"), l2("tex_op_read"), "near hits")
    # Name, bytes read (or moved either way), bytes written, remark.
    levels = [
        ("shared memory", _WAVEFRONT_BYTES * kernel.count(wavefronts), None, conflicts),
        ("remote shared", kernel.count("crossbar.remote_shared_bytes"), None, ""),
        ("L1, global", size(l1("global_op_ld")), size(l1("global_op_st")), l1_hits),
        ("L1, local", size(l1("local_op_ld")), size(l1("local_op_st")), ""),
        ("TMA", kernel.count("tma.bytes"), None, ""),
        ("coalescer", size("crossbar.merged_sectors"), None, "kept from L2"),
        ("L2", size(l2("tex_op_read")), size(l2("tex_op_write"), "l2.atomic_sectors"), l2_hits),
        ("partition link", size(l2("ltcfabric")), None, ""),
        ("DRAM", size("dram__sectors_read.sum"), SECTOR_BYTES * kernel.own_dram_write_sectors, ""),
    ]
    most = max(read + (written or 0) for _, read, written, _ in levels)
    rows = [
        [
            name,
            scaled(total, "B"),
            "" if written is None else scaled(written, "B"),
            scaled(1e9 * ratio(total, kernel.nanoseconds), "B/s"),
            bar((ratio(read, most), BLUE), (ratio(written or 0, most), ORANGE)),
            remark,
        ]
        for name, read, written, remark in levels
        if (total := read + (written or 0)) > 0 or name in ("L2", "DRAM")
    ]
    return table(["level", "moved", "written", "rate", "", ""], rows, "tnnnwt")
