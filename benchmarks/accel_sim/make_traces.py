"""Writes two Accel-Sim traces that fill an A100: a vector add and a tensor-core GEMM.

They are in tracer version 5 for sm_80, which every Accel-Sim since 2024 reads.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

WARPS = 8
A, B, C = (0x7E0000000000 + (index << 30) for index in range(3))
TILE = 128
TILE_DEPTH = 32

# One instruction: destination or "", opcode, sources, and the fields from the width on.
Step = tuple[str, str, str, str]
Records = Callable[[int, int], Iterator[tuple[int, Step]]]


def plain(destination: str, opcode: str, sources: str = "", immediate: int = 0) -> Step:
    return destination, opcode, sources, f"0 {immediate}"


def strided(destination: str, opcode: str, sources: str, width: int, base: int, stride: int) -> Step:
    return destination, opcode, sources, f"{width} 1 {base:#x} {stride} 0"


def in_rows(destination: str, opcode: str, sources: str, base: int, lanes_per_row: int, pitch: int) -> Step:
    """16 bytes a lane, in rows that lie `pitch` bytes apart."""
    deltas = (16 if lane % lanes_per_row else pitch - 16 * (lanes_per_row - 1) for lane in range(1, 32))
    return destination, opcode, sources, f"16 2 {base:#x} {' '.join(map(str, deltas))} 0"


def vector_add(block: int, warp: int) -> Iterator[tuple[int, Step]]:
    offset = 128 * (block * WARPS + warp)
    yield from enumerate(
        [
            plain("R1", "MOV"),
            plain("R6", "S2R"),
            plain("R3", "S2R"),
            plain("R6", "IMAD", "R6 R3"),
            plain("", "ISETP.GE.AND", "R6"),
            plain("R7", "MOV"),
            plain("R4", "IMAD.WIDE", "R6 R7"),
            plain("R2", "IMAD.WIDE", "R6 R7"),
            strided("R4", "LDG.E", "R4", 4, A + offset, 4),
            strided("R3", "LDG.E", "R2", 4, B + offset, 4),
            plain("R6", "IMAD.WIDE", "R6 R7"),
            plain("R9", "FADD", "R4 R3"),
            strided("", "STG.E", "R6 R9", 4, C + offset, 4),
            plain("", "EXIT"),
        ]
    )


def gemm(size: int, depth: int) -> Records:
    """C (size x size) = A (size x depth) times B's transpose in 16 bits; a warp owns 64 x 32 of a block's tile."""

    def main_loop(row: int, column: int, warp: int, k: int) -> Iterator[Step]:
        for matrix, first in ((A, row), (B, column)):
            for half in range(2):
                base = matrix + 2 * ((first + 16 * warp + 8 * half) * depth + k)
                yield in_rows("", "LDGSTS.E.BYPASS.128", "R2 R4", base, 4, 2 * depth)
            yield plain("R4", "IADD3", "R4 R255")
        yield plain("", "LDGDEPBAR")
        yield plain("", "DEPBAR.LE", immediate=1)
        yield plain("", "BAR.SYNC")
        for _ in range(TILE_DEPTH // 16):
            for fragment in range(6):
                yield strided(f"R{8 + 4 * fragment}", "LDSM.16.M88.4", "R6", 2, 512 * fragment, 16)
            for tile in range(16):
                sums = f"R{32 + 4 * tile}"
                yield plain(sums, "HMMA.16816.F32", f"R{8 + 4 * (tile // 4)} R{24 + 2 * (tile % 4)} {sums}")
        yield plain("", "ISETP.LT.AND", "R4")
        yield plain("", "BRA")

    def records(block: int, warp: int) -> Iterator[tuple[int, Step]]:
        row, column = (TILE * part for part in divmod(block, size // TILE))
        start = [plain("R1", "MOV"), plain("R2", "S2R"), plain("R4", "IMAD.WIDE", "R2 R1"), plain("R6", "SHF.L", "R2")]
        yield from enumerate(start)
        loop: list[Step] = []
        for k in range(0, depth, TILE_DEPTH):
            loop = list(main_loop(row, column, warp, k))
            yield from enumerate(loop, len(start))
        corner = C + 4 * ((row + 64 * (warp // 4)) * size + column + 32 * (warp % 4))
        stores = [in_rows("", "STG.E.128", f"R4 R{32 + 4 * t}", corner + 16 * t * size, 8, 4 * size) for t in range(16)]
        yield from enumerate([*stores, plain("", "EXIT")], len(start) + len(loop))

    return records


def format_record(index: int, step: Step) -> str:
    destination, opcode, sources, rest = step
    registers = [f"{len(names.split())} {names}".strip() for names in (destination, sources)]
    return f"{16 * index:04x} ffffffff {registers[0]} {opcode} {registers[1]} {rest} \n"


def write_trace(folder: Path, blocks: int, registers: int, shared_bytes: int, records: Records) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernelslist.g").write_text("kernel-1.traceg\n")
    with (folder / "kernel-1.traceg").open("w") as file:
        file.write(
            f"-kernel name = {folder.name}\n-kernel id = 1\n-grid dim = ({blocks},1,1)\n"
            f"-block dim = ({32 * WARPS},1,1)\n-shmem = {shared_bytes}\n-nregs = {registers}\n-binary version = 80\n"
            "-cuda stream id = 0\n-shmem base_addr = 0x00007f0000000000\n-local mem base_addr = 0x00007f0100000000\n"
            "-nvbit version = none\n-accelsim tracer version = 5\n-enable lineinfo = 0\n\n#traces format = 5\n\n"
        )
        for block in range(blocks):
            file.write(f"\n#BEGIN_TB\n\nthread block = {block},0,0\n")
            for warp in range(WARPS):
                lines = [format_record(*record) for record in records(block, warp)]
                file.write(f"\nwarp = {warp}\ninsts = {len(lines)}\n{''.join(lines)}")
            file.write("\n#END_TB\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets the folders vector_add and gemm")
    folder = parser.parse_args().folder
    write_trace(folder / "vector_add", (1 << 20) // (32 * WARPS), 16, 0, vector_add)
    write_trace(folder / "gemm", (2048 // TILE) ** 2, 128, 32768, gemm(2048, 256))


if __name__ == "__main__":
    main()
