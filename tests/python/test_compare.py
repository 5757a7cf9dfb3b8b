import json
import shutil
import subprocess

import pytest
from studies import CAPTURE, HOSTILE, SAXPY, copy_capture, only_transfers, simulate, with_failing_launch


def results(path, *kernels, **others):
    entries = [
        {"name": name, "cycles": 2 * time, "time_ns": time, "counters": counters} for name, time, counters in kernels
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"kernels": entries} | others))
    return path


def section(text, title):
    return [line.split() for line in text[text.index(title) :].split("\n\n")[0].splitlines()[2:]]


def test_a_sampled_total_has_its_interval_beside_it(warpglass, tmp_path):
    a = results(tmp_path / "a.json", ("k", 8000, {}), total={"time_ns": 8000, "time_interval_ns": [7900, 8100]})
    b = results(tmp_path / "b.json", ("k", 8000, {}), total={"time_ns": 8000})
    assert "A is sampled: 7.90 to 8.10 us" in warpglass("compare", a, b).stdout


def test_gives_speed_ups_their_geometric_mean_and_what_moved(warpglass, tmp_path):
    before, after = {"big": 90000, "tiny": 1, "same": 5}, {"big": 45000, "tiny": 9, "same": 5}
    a = results(tmp_path / "a.json", ("k", 8000, before), ("old", 5, {}), ("k", 1000, {}), parameters={"l2.size": "50"})
    b = results(
        tmp_path / "b.json", ("k", 1000, after), ("k", 2000, {}), (HOSTILE, 5, {}), parameters={"l2.size": "99"}
    )
    text = warpglass("compare", a, b, "--html", tmp_path / "c.html").stdout
    assert "speed-up of B over A: 2.000x (total time 3.000x)" in text
    assert [row[-1] for row in section(text, "Speed-up by kernel")] == ["8.000x", "0.500x"]
    assert section(text, "Counters that moved") == [
        ["big", "90,000", "45,000", "-50.0%"],
        ["tiny", "1", "9", "+800.0%"],
    ]
    assert section(text, "Parameters that differ") == [["l2.size", "50", "99"]]
    assert [row[-1] for row in section(text, "Not paired")] == ["A", "B"] and "\x1b" not in text
    page = (tmp_path / "c.html").read_text()
    assert "8.000x" in page and "&lt;img" in page and "<img" not in page


def test_pairs_the_files_of_two_folders_by_name(warpglass, tmp_path):
    for side, name, time in (("a", "x", 300), ("a", "y", 7), ("b", "x", 100), ("b", "z", 7)):
        results(tmp_path / side / f"{name}.json", ("k", time, {}))
    text = warpglass("compare", tmp_path / "a", tmp_path / "b").stdout
    assert "3.000x" in text and section(text, "Not paired") == [["y", "only", "in", "A"], ["z", "only", "in", "B"]]


def test_refuses_runs_with_nothing_in_common(warpglass, tmp_path):
    a = results(tmp_path / "a.json", ("k", 1, {}), ("l", 1, {}))
    assert "no kernel in common" in warpglass("compare", a, results(tmp_path / "b.json", ("m", 1, {})), status=2).stderr


def test_sets_the_totals_side_by_side_with_what_they_leave_out(warpglass, tmp_path):
    a = simulate(warpglass, tmp_path / "a.json", CAPTURE)["total"]["time_ns"]
    b = simulate(warpglass, tmp_path / "b.json", CAPTURE, "--launch-mode", "graph")["total"]["time_ns"]
    text = warpglass("compare", tmp_path / "a.json", tmp_path / "b.json").stdout
    assert section(text, "End to end") == [["all", f"{a / 1000:.2f}", f"{b / 1000:.2f}", f"{a / b:.3f}x"]]
    assert section(text, "Parameters that differ") == [["--launch-mode", "as", "captured", "graph"]]
    assert [row[-2:] for row in section(text, "Left out")] == [["1", "1"]] * 2 and "ncomplete" not in text


def test_copies_alone_are_compared_by_their_totals(warpglass, tmp_path):
    capture = copy_capture(tmp_path / "c", only_transfers)
    simulate(warpglass, tmp_path / "a.json", capture, "--set", "pcie.latency=9000")
    simulate(warpglass, tmp_path / "b.json", capture)
    text = warpglass("compare", tmp_path / "a.json", tmp_path / "b.json").stdout
    assert float(section(text, "End to end")[0][-1].removesuffix("x")) > 1


def test_a_speed_up_over_an_incomplete_total_says_so(warpglass, tmp_path):
    simulate(warpglass, tmp_path / "a.json", CAPTURE)
    simulate(warpglass, tmp_path / "b.json", copy_capture(tmp_path / "c", with_failing_launch), status=1)
    text = warpglass("compare", tmp_path / "a.json", tmp_path / "b.json", "--html", tmp_path / "c.html").stdout
    for output in (text, (tmp_path / "c.html").read_text()):
        assert "Incomplete: launches failed in B." in output and "B is incomplete: 1 launch failed" in output


def test_results_that_only_list_their_failures_are_incomplete_too(warpglass, tmp_path):
    a = results(tmp_path / "a.json", ("k", 5, {}), total={"time_ns": 9}, failures=[{"index": 1, "name": "l"}])
    b = results(tmp_path / "b.json", ("k", 5, {}), total={"time_ns": 5}, transfers=[])
    text = warpglass("compare", a, b).stdout
    assert "A is incomplete: 1 launch failed; A has only launches, back to back" in text


def test_a_launch_that_could_not_be_read_does_not_shift_the_pairs(warpglass, tmp_path):
    a = results(tmp_path / "a.json", ("k", 100, {}), ("k", 200, {}), ("k", 900, {}))
    b = json.loads(a.read_text())
    b = {"kernels": [b["kernels"][0], b["kernels"][2] | {"index": 2}], "failures": [{"index": 1, "name": "run/1"}]}
    (tmp_path / "b.json").write_text(json.dumps(b))
    rows = section(warpglass("compare", a, tmp_path / "b.json").stdout, "Speed-up by kernel")
    assert [(row[0], row[-1]) for row in rows] == [("[0]", "1.000x"), ("[2]", "1.000x")]


def test_two_builds_run_a_capture_on_its_own_gpu(warpglass, build_folder, tmp_path):
    capture = copy_capture(tmp_path / "c", gpu="NVIDIA H200", sms=132)
    assert "c on h200: done" in warpglass("compare", build_folder, build_folder, "--input", capture).stderr


def test_two_builds_differ_in_rate_memory_and_cycles(warpglass, build_folder, tmp_path):
    other = tmp_path / "warpglass"
    other.write_text(
        f'#!/bin/sh\n[ "$1" = sim ] && set -- "$@" --set l2.latency=900\nexec "{build_folder}/warpglass" "$@"'
    )
    other.chmod(0o755)
    same = warpglass("compare", build_folder, build_folder, "--input", SAXPY).stdout
    assert "Cycles changed in 0 of 1 launch" in same and "Speed-up by kernel" not in same
    text = warpglass("compare", build_folder, other, "--input", SAXPY).stdout
    assert "Cycles changed in 1 of 1 launch" in text and len(section(text, "Speed-up by kernel")) == 1
    assert all(float(figure) > 0 for figure in section(text, "Simulation rate")[0][-3:-1])
    assert all(5 < float(figure) < 500 for figure in section(text, "Host time and peak memory")[0][-2:])


@pytest.mark.parametrize(
    ("option", "probe"),
    [
        ("--profile-perf", ["perf", "record", "-e", "cpu-clock:u", "true"]),
        ("--profile-mem", ["heaptrack", "--version"]),
    ],
)
def test_a_profiled_sweep_names_the_simulators_functions(warpglass, tmp_path, option, probe):
    if not shutil.which(probe[0]) or subprocess.run(probe, cwd=tmp_path, capture_output=True).returncode:
        pytest.skip(f"{probe[0]} is not installed, or may not run here")
    (tmp_path / "s.yaml").write_text(f"inputs: {SAXPY.with_name('triton_gemm')}")
    rows = section(warpglass("sweep", tmp_path / "s.yaml", option).stdout, f"Hot spots under {probe[0]}")
    assert float(rows[0][-1]) > 0 and any("::" in row[0] for row in rows)


def with_lines(path, source, lines, stalls, conflicts):
    """One kernel, with an instruction on each of the lines."""
    (file := path.with_suffix(".cu")).write_text(source)
    code = {"offset": [16 * at for at in range(len(lines))], "text": ["NOP"] * len(lines), "line": lines}
    code |= {"files": [str(file)], "file": [0] * len(lines), "executions": [1] * len(lines)}
    code |= {"threads": [32] * len(lines), "stall_cycles": {"wait": stalls}, "conflicts": conflicts}
    path.write_text(json.dumps({"kernels": [{"name": "k", "cycles": 9, "time_ns": 9, "code": code}]}))
    return path


def test_source_lines_pair_up_although_an_edit_moved_them(warpglass, tmp_path):
    a = with_lines(tmp_path / "a.json", "load;\nstore[x];\nend;\n", [1, 2, 3], [10, 900, 5], [0, 31, 0])
    b = with_lines(tmp_path / "b.json", "new;\nload;\nstore[y];\nend;\n", [1, 2, 3, 4], [2, 30, 100, 5], [0] * 4)
    rows = [" ".join(row) for row in section(warpglass("compare", a, b).stdout, "Warp cycles by source line")]
    assert rows == [
        "a.cu:2 -> b.cu:3 store[y]; 901 101 -800 1 -> 1 31 -> 0",
        "a.cu:1 -> b.cu:2 load; 11 31 +20 1 -> 1 0 -> 0",
        "b.cu:1 (only in B) new; 0 3 +3 0 -> 1 0 -> 0",
    ]


def test_code_without_lines_is_compared_by_instruction(warpglass, tmp_path):
    simulate(warpglass, tmp_path / "a.json", SAXPY, "--detail")
    simulate(warpglass, tmp_path / "b.json", SAXPY, "--detail", "--set", "pipe.special_register_latency=999")
    text = warpglass("compare", tmp_path / "a.json", tmp_path / "b.json").stdout
    assert int(section(text, "Warp cycles by instruction")[0][-1].replace(",", "")) > 900 * 1024
    assert "Warp cycles" not in warpglass("compare", tmp_path / "a.json", tmp_path / "a.json").stdout
