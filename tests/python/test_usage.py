import re
import shutil
import subprocess

import pytest
from conftest import ROOT
from warpglass.files import read_text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "a.json", "--kernls", "1"], "unknown option '--kernls'; did you mean '--kernels'?"),
        (["sweep", "a.yaml", "--jbos=2"], "unknown option '--jbos'; did you mean '--jobs'?"),
        (["report"], "the following arguments are required: RESULTS (see `warpglass report --help`)"),
        (["report", "a.json"], "a.json: No such file or directory"),
    ],
)
def test_python_subcommands_give_one_plain_message(warpglass, tmp_path, arguments, message):
    assert warpglass(*arguments, status=2, cwd=tmp_path).stderr == f"warpglass: {message}\n"


@pytest.mark.parametrize(
    "command",
    [
        "sim",
        "demo",
        "run",
        "capture",
        "measure",
        "check",
        "emulate",
        "dump",
        "extract",
        "report",
        "correlate",
        "sensitivity",
    ],
)
def test_each_command_offers_one_way_to_choose_launches(warpglass, command):
    text = " ".join(warpglass(command, "--help").stdout.split())
    assert set(re.findall(r"--(?:kernels?|launch(?:es)?) ", text)) == {"--kernels "}
    assert "indices from 0, ranges, names or tag:LAYER" in text


@pytest.mark.parametrize(
    ("choice", "kernels"),
    [("0", ["gemm_tma_wgmma"]), ("1-", ["softmax_rows", "transpose_unpadded"]), ("tag:classifier,*pose_*", 3 * [""])],
)
def test_the_commands_agree_on_what_a_filter_chooses(warpglass, tmp_path, choice, kernels):
    demo = ROOT / "demo"
    listed = [line.split("\t") for line in warpglass("extract", demo, "--kernels", choice).stdout.splitlines()]
    assert len(listed) == len(kernels) and all(name in row[2] for row, name in zip(listed, kernels, strict=True))
    labels = [row[0] for row in listed]
    assert re.findall(r"path=(.*)", warpglass("dump", demo, "--list", "--kernels", choice).stdout) == labels
    assert re.findall(r"(.*): exact", warpglass("emulate", demo, "--kernels", choice).stdout) == labels
    warpglass("sim", demo, "--json", tmp_path / "all.json")
    warpglass("report", tmp_path / "all.json", "--kernels", choice)
    page = (tmp_path / "all.html").read_text()
    names = ("gemm_tma_wgmma", "softmax_rows", "transpose_unpadded")
    assert [name for name in names if name in page] == [row[2] for row in listed]


def test_extract_writes_one_launch_and_refuses_several(warpglass, tmp_path):
    warpglass("extract", ROOT / "demo", "--kernels", "1", "-o", tmp_path / "one")
    assert "softmax_rows" in (tmp_path / "one/launch.json").read_text()
    refusal = warpglass("extract", ROOT / "demo", "--kernels", "1-", "-o", tmp_path / "two", status=2).stderr
    assert "a snapshot holds one launch, and 2 are chosen" in refusal


def test_a_command_that_was_not_built_says_how_to_build_it(build_folder, tmp_path):
    shutil.copy(build_folder / "warpglass", tmp_path)
    done = subprocess.run([tmp_path / "warpglass", "capture"], capture_output=True, text=True)
    assert done.returncode == 2 and "`capture` needs what `make build` builds" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "données,25 µs,40 °C\n", "«_Z5scaleIfÜ» — €\x1b"])
def test_text_reads_alike_however_it_was_saved(tmp_path, encoding, text):
    (tmp_path / "saved").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "saved") == text


def test_a_byte_of_no_common_encoding_loses_nothing_else(tmp_path):
    (tmp_path / "saved").write_bytes(b"caf\xe9 \x81,1")
    assert read_text(tmp_path / "saved") == "café \x81,1"
