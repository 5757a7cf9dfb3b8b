import lzma
import os
import struct
import subprocess
import zlib

import pytest
from accel_sim_files import grouped, header, raw, records, write_run
from studies import LAUNCHES

COPY = "MemcpyHtoD,0x00007e0000000000,4096\n"


@pytest.fixture
def tool(build_folder):
    def run(name, *arguments, status=0, env=None):
        command = [build_folder / name, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def as_text(warpglass, tmp_path):
    def convert(path):
        warpglass("convert", path, "-o", tmp_path / "back.traceg")
        return (tmp_path / "back.traceg").read_text()

    return convert


def tracez_chunks(path):
    """The text of each chunk of each warp, read by the format's description and the zstd program alone."""
    data = path.read_bytes()
    start = data.index(b"\0") + 1
    (dictionary_bytes,) = struct.unpack_from("<I", data, start)
    dictionary = path.with_suffix(".dictionary")
    dictionary.write_bytes(data[start + 8 :][:dictionary_bytes])
    (at,) = struct.unpack("<Q", data[-8:])
    (blocks,) = struct.unpack_from("<I", data, at)
    at += 4
    warps = []
    for _ in range(blocks):
        warp_count = struct.unpack_from("<11I", data, at)[-1]
        at += 44
        for _ in range(warp_count):
            count, chunks, offset = struct.unpack_from("<IIQ", data, at)
            sizes = struct.unpack_from(f"<{chunks}I", data, at + 16)
            at += 16 + 4 * chunks
            assert struct.unpack_from("<II", data, offset) == (count, chunks)
            offset += 8
            warps.append([])
            for size in sizes:
                (length,) = struct.unpack_from("<I", data, offset)
                frame = data[offset + 4 :][:length]
                text = subprocess.run(["zstd", "-dD", dictionary], input=frame, capture_output=True, check=True).stdout
                warps[-1].append(text.decode().split("\n"))
                assert len(warps[-1][-1]) == size
                offset += 4 + length
    assert at == len(data) - 8
    return warps


@pytest.mark.parametrize("form", ["tracez", "traceg.xz"])
def test_a_run_comes_back_byte_for_byte(warpglass, tmp_path, form):
    long_kernel = grouped(1, lambda block, warp: records(block, warp, rounds=5000))
    write_run(tmp_path / "text", grouped(), long_kernel, before=COPY)
    warpglass("convert", tmp_path / "text", "-o", tmp_path / "packed", "--format", form, "--threads", 2)
    warpglass("convert", tmp_path / "packed", "-o", tmp_path / "back", "--format", "traceg")
    for file in (tmp_path / "text").iterdir():
        assert (tmp_path / "back" / file.name).read_bytes() == file.read_bytes()


def test_native_traces_keep_the_records_and_copies(warpglass, tmp_path):
    write_run(tmp_path / "text", grouped(), before=COPY)
    warpglass("convert", tmp_path / "text", "-o", tmp_path / "native", "--format", "native")
    warpglass("convert", tmp_path / "native", "-o", tmp_path / "back", "--format", "traceg")
    assert (tmp_path / "back" / "kernelslist.g").read_text() == COPY + "kernel-1.traceg\n"
    assert records(1, 1)[3] in (tmp_path / "back" / "kernel-1.traceg").read_text()


def test_a_chunk_never_splits_a_replay_region(tool, tmp_path):
    start, end = (f"0000 ffffffff 0 REPLAY_{edge} 0 0 0 0" for edge in ("START", "END"))
    body = records(0, 0)
    lines = [body[0], start, *body[1:3], end, *body[3:]]
    (tmp_path / "kernel-1.trace").write_text(raw(1, lambda block, warp: lines))
    (tmp_path / "kernelslist").write_text("kernel-1.trace\n")
    tool("post-traces-processing", tmp_path, env={"TRACEZ_SUBCHUNK_INSTS": "2"})
    assert tracez_chunks(tmp_path / "kernel-1.tracez") == [[lines[:5], lines[5:7], lines[7:]]] * 2


def test_a_tracez_with_the_older_footer_is_read(warpglass, as_text, tmp_path):
    packed = tmp_path / "k.tracez"
    warpglass("convert", write_run(tmp_path, grouped()), "-o", packed)
    packed.write_bytes(packed.read_bytes() + b"TRCZ")
    assert as_text(packed) == grouped()


@pytest.mark.parametrize("core", ["", "17 3 "])
def test_post_processing_groups_each_context(tool, tmp_path, core):
    (tmp_path / "kernel-1-ctx_0xa.trace").write_text(raw(core=core))
    (tmp_path / "kernel-1-ctx_0xb.trace.xz").write_bytes(lzma.compress(raw(3).encode()))
    (tmp_path / "kernelslist_ctx_0xa").write_text(COPY + "ncclAllReduce\nkernel-1-ctx_0xa.trace\n")
    (tmp_path / "kernelslist_ctx_0xb").write_text("kernel-1-ctx_0xb.trace.xz\n")
    tool("post-traces-processing", tmp_path, "-j", 2, "--text")
    assert (tmp_path / "kernelslist.g").read_text() == COPY + "kernel-1-ctx_0xa.traceg\n"
    assert (tmp_path / "kernelslist_ctx_0xb.g").read_text() == "kernel-1-ctx_0xb.traceg.xz\n"
    assert (tmp_path / "kernel-1-ctx_0xa.traceg").read_text() == grouped()
    assert lzma.decompress((tmp_path / "kernel-1-ctx_0xb.traceg.xz").read_bytes()).decode() == grouped(3)


def test_post_processing_drops_shared_halves_and_lonely_waits(tool, tmp_path):
    copy = "0000 00000001 0 LDGSTS.E 2 R2 R4 4 2 {} 0 0 NoVal "
    wait = "0010 00000001 0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 R2 R3 4 2 {} 0 0 Val 1 0 1 0 "
    arrive = "0020 00000003 0 SYNCS.ARRIVE.TRANS64.RED.A1T0 2 R2 R3 4 1 0x1000400 8 0 0 Val 1 0 1 0 "
    kept = [copy.format("0x9000"), wait.format("0x408"), arrive]
    lines = [copy.format("0x40"), *kept, wait.format("0x500")]
    (tmp_path / "kernel-1.trace").write_text(raw(1, lambda block, warp: lines))
    (tmp_path / "kernelslist").write_text("kernel-1.trace\n")
    assert "Dropped 2 TRYWAIT(s) on mbarrier 0x500" in tool("post-traces-processing", tmp_path / "kernelslist").stdout
    tool("traceDsm", tmp_path / "kernel-1.tracez")
    assert (tmp_path / "kernel-1.traceg").read_text() == grouped(1, lambda block, warp: kept)


def test_annotation_labels_the_fields(tool, tmp_path):
    write_run(tmp_path, grouped())
    text = tool("traceDsm", tmp_path / "kernel-1.traceg", "--annotate").stdout
    assert "pc=0x0000 mask=0xffffffff(32) dst=R4 op=LDG.E src=R2 width=4 addrs=0x7e0000000000,0x7e0000000004," in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_files_saved_on_other_systems_read_like_clean_ones(as_text, tmp_path, encoding, newline):
    folder = tmp_path / "my traces"
    folder.mkdir()
    spaced = grouped().replace("0 Val \n", "0 Val \n\n").rstrip()
    (folder / "kernel 1.traceg").write_text(spaced, encoding=encoding, newline=newline)
    listing = "\nMemcpyHtoD,0x00007e0000000000,4096,extra\n\nkernel 1.traceg \n"
    (folder / "kernelslist.g").write_text(listing, encoding=encoding, newline=newline)
    assert as_text(folder) == grouped()


BROKEN = {
    "cut inside a block": (grouped()[: grouped().rindex("0040")], ":67: the file is cut short"),
    "cut after the header": (header(), ":16: the file ends before its first block"),
    "cut raw file": (raw()[:-200].rsplit(" NoVal", 1)[0], "cut short"),
    "garbled address": (grouped().replace("0x7e0000000080", "0x7e00000g0080", 1), ":37: expected a base address"),
    "too few records": (grouped().replace("insts = 6", "insts = 7", 1), ":35: warp 0 has 6 records"),
    "too many records": (grouped().replace("insts = 6", "insts = 5", 1), ":33: expected 'warp = ...'"),
    "block outside": (grouped().replace("block = 1,0,0", "block = 2,0,0"), "outside the grid (2,1,1)"),
    "block twice": (grouped().replace("block = 1,0,0", "block = 0,0,0"), "appears twice"),
    "warp outside": (grouped().replace("warp = 1", "warp = 2"), ":35: a block of 64 threads has no warp 2"),
    "no grid": (grouped().replace("-grid dim", "-grid"), "has no '-grid dim = ...'"),
    "newer tracer": (grouped().replace("tracer version = 6", "tracer version = 7"), ":12: cannot read tracer version"),
    "empty": ("", "has no '-kernel name = ...'"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_kernel_is_named_with_its_line(warpglass, tmp_path, fault):
    text, message = BROKEN[fault]
    error = warpglass("convert", write_run(tmp_path, text), "-o", tmp_path / "out", status=2).stderr
    assert "kernel-1.traceg:" in error
    assert message in error
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("suffix", ["tracez", "traceg.xz"])
def test_a_cut_compressed_kernel_is_refused(warpglass, tmp_path, suffix):
    packed = tmp_path / f"k.{suffix}"
    warpglass("convert", write_run(tmp_path, grouped()), "-o", packed)
    packed.write_bytes(packed.read_bytes()[:-20])
    assert "cut short" in warpglass("convert", packed, "-o", tmp_path / "out", status=2).stderr


def test_xz_of_a_later_format_is_not_called_corrupt(warpglass, tmp_path):
    flags = b"\x01\x04"  # the first byte is reserved
    packed = lzma.compress(grouped().encode())
    (tmp_path / "k.traceg.xz").write_bytes(packed[:6] + flags + zlib.crc32(flags).to_bytes(4, "little") + packed[12:])
    assert "does not know" in warpglass("convert", tmp_path / "k.traceg.xz", "-o", tmp_path / "out", status=2).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("kernel-9.traceg", "kernel-9.traceg does not exist"),
        ("MemcpyHtoD,0xzz,4", "ADDRESS,BYTES"),
        ("MemcpyHtoD,0xffffffffffffffff,2048", "not within the address space"),
    ],
)
def test_a_broken_list_is_named_with_its_line(warpglass, tmp_path, line, message):
    listing = write_run(tmp_path, grouped(), before=f"\n{line}\n")
    error = warpglass("convert", listing, "-o", tmp_path / "out", status=2).stderr
    assert "kernelslist.g:2: " in error
    assert message in error


@pytest.mark.parametrize(
    "command",
    [
        "warpglass convert run/kernel-1.traceg -o run/kernel-1.traceg",
        "warpglass convert run -o link.traceg",
        "warpglass convert run/kernel-1.traceg -o run --format traceg",
        "warpglass convert run -o run/../run",
        "warpglass convert run/kernelslist.g -o run --format traceg.xz",
        "traceDsm run/kernel-1.traceg",
        "post-traces-processing run/kernelslist.g",
        "post-traces-processing run/kernelslist_grouped --text",
    ],
)
def test_no_command_overwrites_its_input(tool, tmp_path, monkeypatch, command):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.chdir(tmp_path)
    write_run(tmp_path / "run", grouped())
    (tmp_path / "run/kernelslist_grouped").write_text("kernel-1.traceg\n")
    (tmp_path / "link.traceg").symlink_to("run/kernel-1.traceg")
    before = files()
    assert "would overwrite the input" in tool(*command.split(), status=2).stderr
    assert files() == before


def test_raw_traces_may_be_grouped_into_their_own_folder(warpglass, tmp_path):
    (tmp_path / "kernel-1.trace").write_text(raw())
    (tmp_path / "kernelslist").write_text("kernel-1.trace\n")
    warpglass("convert", tmp_path, "-o", tmp_path)
    assert (tmp_path / "kernelslist.g").read_text() == "kernel-1.tracez\n"


def test_an_export_notes_the_opcodes_that_accel_sim_lacks(warpglass, tmp_path):
    def with_invalidation(block, warp):
        return ["0100 00000001 0 SYNCS.CCTL.IV 1 R2 4 2 0x400 0 0 NoVal", *records(block, warp)]

    write_run(tmp_path / "text", grouped(), grouped(1, with_invalidation))
    warpglass("convert", tmp_path / "text", "-o", tmp_path / "native", "--format", "native")
    (note,) = warpglass("convert", tmp_path / "native", "-o", tmp_path / "back").stderr.splitlines()
    assert "001.wgtrace: Accel-Sim 2.0 lacks SYNCS.CCTL.IV," in note


def test_an_emulated_export_notes_them_too(warpglass, tmp_path):
    done = warpglass("emulate", LAUNCHES / "remote_shared", "-o", tmp_path / "out", "--format", "tracez")
    assert "kernel-1.tracez: Accel-Sim 2.0 lacks REDAS" in done.stderr
