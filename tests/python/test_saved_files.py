"""Inputs as people and spreadsheets save them give the clean file's result, or a message that names the cause."""

import json

import pytest
from accel_sim_files import DATA, grouped, write_run
from studies import SAXPY
from warpglass.calibration.counter_files import read_counters
from warpglass.errors import InputError
from warpglass.sweep.yaml_file import read_yaml

EXPORT = '"ID","Kernel Name","Metric Name","Metric Value"\n'


def counters(tmp_path, text):
    (tmp_path / "hw.csv").write_text(text)
    return {launch.number: launch.metrics for launch in read_counters(tmp_path / "hw.csv")}


@pytest.mark.parametrize("identity", ["1000", "1,000", "1 000", "1000.0"])
def test_a_launch_is_kept_however_its_id_is_written(tmp_path, identity):
    text = f'{EXPORT}"999","a","Elapsed Cycles","5"\n0.25,0.5\n"{identity}","a","Elapsed Cycles","7"\n'
    assert counters(tmp_path, text) == {999: {"cycles": 5}, 1000: {"cycles": 7}}


def test_a_point_in_a_count_is_not_taken_for_a_decimal_mark(tmp_path):
    german = EXPORT + '"0","a","Elapsed Cycles","133.636"\n'
    with pytest.raises(InputError, match=r"hw\.csv:2: '133\.636' could hold a decimal or a thousands mark"):
        counters(tmp_path, german)
    assert counters(tmp_path, german + '"0","a","x__y.avg","2,50"\n') == {0: {"cycles": 133636, "x__y.avg": 2.5}}
    assert counters(tmp_path, "launch,cycles,x__y.avg\nw/0,7,2.125") == {0: {"cycles": 7, "x__y.avg": 2.125}}


@pytest.mark.parametrize("text", [EXPORT + '"0","a","Elapsed Cycles","133', "launch,cycles,kernel\nw/0,133"])
def test_a_table_that_is_cut_within_a_row_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"hw\.csv:2: the file ends in the middle of this row"):
        counters(tmp_path, text)


def axis(tmp_path, text):
    (tmp_path / "s.yaml").write_text(f"\nclock: {text}")
    return [item.text() for item in read_yaml(tmp_path / "s.yaml").entries()["clock"].items()]


@pytest.mark.parametrize(
    ("text", "number"), [("[1,310, 2,619]", "1,310"), ("[25, 12,5]", "12,5"), ("[1,000]", "1,000")]
)
def test_a_comma_within_a_number_does_not_make_two_points_of_a_grid(tmp_path, text, number):
    with pytest.raises(InputError, match=rf"s\.yaml:2: '{number}' could be one number or two"):
        axis(tmp_path, text)


@pytest.mark.parametrize("text", ["[1,310,0]", "[1, 310, 0]", "\n- 1\n- 310\n- 0"])
def test_an_evenly_spaced_list_is_read_as_yaml_says(tmp_path, text):
    assert axis(tmp_path, text) == ["1", "310", "0"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-gpgpu_n_clusters=80", "only a plain space"),
        ("-gpgpu_n_clusters: 80", "only a plain space"),
        ("-gpgpu_n_clusters\xa080", "only a plain space"),
        ("-dram_latency 1.200", "must be a whole number"),
        ("-dram_latency 1,200", "must be a whole number"),
        ("-trace_opcode_latency_initiation_dp 1,024,32", "must be 2 whole numbers"),
        ("-trace_opcode_latency_initiation_dp 1.024,32", "must be 2 whole numbers"),
    ],
)
def test_an_option_that_could_be_misread_is_refused(warpglass, tmp_path, line, message):
    (tmp_path / "gpu.config").write_text(f"# mine\n{line}\n", encoding="utf-8")
    refusal = warpglass("config", "--from-accel-sim", tmp_path / "gpu.config", status=2).stderr
    assert "gpu.config:2: " in refusal and message in refusal


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"MemcpyHtoD,{DATA:#x},4,096", "without thousands marks"),
        (f'"MemcpyHtoD,{DATA:#x},4096"', "ADDRESS,BYTES"),
        (f"\xa0MemcpyHtoD,{DATA:#x},4096", "ADDRESS,BYTES"),
        ('"kernel-1.traceg"', "does not exist"),
        ("./kernel-1.traceg,,", "does not exist"),
    ],
)
def test_a_list_does_not_skip_what_is_nearly_a_kernel_or_a_copy(warpglass, tmp_path, line, message):
    listing = write_run(tmp_path, grouped(), before=f"# kernel-0.traceg\nncclAllReduce\n{line}\n")
    refusal = warpglass("sim", listing, status=2).stderr
    assert "kernelslist.g:3: " in refusal and message in refusal


def test_a_folder_of_results_that_came_from_a_mac_compares(warpglass, tmp_path):
    (tmp_path / "a").mkdir()
    warpglass("sim", SAXPY, "--json", tmp_path / "a" / "run.json")
    results = json.loads((tmp_path / "a" / "run.json").read_text())
    results["kernels"][0]["time_ns"] /= 2
    (tmp_path / "b.json").write_text(json.dumps(results, indent=1), encoding="utf-16", newline="\r\n")
    (tmp_path / "a" / "._run.json").write_bytes(b"\0\5\x16\7")
    assert "2.000x" in warpglass("compare", tmp_path / "a", tmp_path / "b.json").stdout
