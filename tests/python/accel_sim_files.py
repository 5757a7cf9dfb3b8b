"""Made-up Accel-Sim kernel files for tests."""

HEADER = """-kernel name = {name}
-kernel id = 1
-grid dim = ({blocks},1,1)
-block dim = (64,1,1)
-shmem = 1024
-nregs = 16
-binary version = {architecture}
-cuda stream id = {stream}
-shmem base_addr = 0x00007f1000000000
-local mem base_addr = 0x00007f0f00000000
-nvbit version = 1.8
-accelsim tracer version = 6
-enable lineinfo = 0

#traces format = PC mask ...

"""
DATA = 0x7E0000000000


def records(block, warp, rounds=1):
    """A warp that adds one to a line of its own and reads it again: 5 records a round, and EXIT."""
    lines = []
    for turn in range(rounds):
        address = DATA + 128 * (2 * (rounds * block + turn) + warp)
        lines += [
            f"0000 ffffffff 1 R4 LDG.E 1 R2 4 1 {address:#x} 4 0 0 NoVal ",
            "0010 ffffffff 1 R2 IADD3 2 R4 R255 0 1 0 NoVal ",
            f"0020 ffffffff 1 R5 LDG.E 1 R2 4 1 {address:#x} 4 0 0 NoVal ",
            f"0030 0000ffff 0 STG.E 2 R2 R5 4 1 {address + (1 << 24):#x} 4 0 0 NoVal ",
            "0040 ffffffff 0 BAR.SYNC 0 0 0 0 Val ",
        ]
    return [*lines, "0050 ffffffff 0 EXIT 0 0 0 0 NoVal "]


def header(blocks=2, name="_Z3addPi", architecture=90, stream=0):
    return HEADER.format(blocks=blocks, name=name, architecture=architecture, stream=stream)


def grouped(blocks=2, warp_records=records, **fields):
    text = header(blocks, **fields) + "\n"
    for block in range(blocks):
        text += f"\n#BEGIN_TB\n\nthread block = {block},0,0\n"
        text += f"cluster id = {block},0,0\ncluster cta = 0,0,0\ncluster rank = 0\n"
        for warp in range(2):
            lines = warp_records(block, warp)
            text += f"\nwarp = {warp}\ninsts = {len(lines)}\n" + "".join(line + "\n" for line in lines)
        text += "\n#END_TB\n"
    return text


def raw(blocks=2, warp_records=records, core=""):
    """The warps take turns, the last one first."""
    warps = [(block, warp) for block in range(blocks) for warp in range(2)][::-1]
    turns = zip(*(warp_records(*place) for place in warps), strict=True)
    return header(blocks) + "".join(
        f"{block} 0 0 {warp} {block} 0 0 0 0 0 0 {core}{line}\n"
        for turn in turns
        for (block, warp), line in zip(warps, turn, strict=True)
    )


def write_run(folder, *kernels, before=""):
    """Writes grouped kernels with their list, and returns the list."""
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"kernel-{number}.traceg" for number in range(1, len(kernels) + 1)]
    for name, text in zip(names, kernels, strict=True):
        (folder / name).write_text(text)
    (folder / "kernelslist.g").write_text(before + "".join(name + "\n" for name in names))
    return folder / "kernelslist.g"
