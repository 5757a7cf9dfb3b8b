import json
import re

import pytest
from pages import microseconds, rows_of, tables_of
from studies import (
    CAPTURE,
    HOSTILE,
    LAUNCHES,
    OPERATOR,
    SAXPY,
    copy_capture,
    copy_launch,
    only_transfers,
    simulate,
    with_failing_launch,
)
from warpglass.report import run_page
from warpglass.report.wording import scaled
from warpglass.results import run_of


@pytest.mark.parametrize("launch", ["triton_gemm_tma", "async_pingpong", "divergent"])
def test_detail_moves_no_cycle_and_its_parts_add_up_to_the_counters(warpglass, tmp_path, launch):
    def kernel(*options):
        return simulate(warpglass, tmp_path / "r.json", LAUNCHES / launch, *options)["kernels"][0]

    plain, detailed = kernel("--threads", 1), kernel("--detail", "--threads", 1)
    assert detailed == kernel("--detail", "--threads", 2)
    code, samples = detailed.pop("code"), detailed.pop("samples")
    assert detailed == plain
    assert sum(code["executions"]) == plain["warp_instructions"]
    stalls = {f"smsp__warps_issue_stalled_{reason}.sum": sum(cycles) for reason, cycles in code["stall_cycles"].items()}
    stalls["smsp__warps_issue_stalled_selected.sum"] = sum(code["executions"])
    assert stalls == {name: value for name, value in plain["counters"].items() if "stalled" in name and value}
    assert 10 < len(samples["counters"]["busy.l1"]) < 128
    assert sum(samples["counters"]["smsp__inst_executed.sum"]) == plain["warp_instructions"]
    units = {name.removeprefix("busy.") for name in plain["counters"] if name.startswith("busy.")}
    assert set(plain["utilisation"]) == units | {"issue"}


@pytest.mark.parametrize(
    ("launch", "settings", "limit"),
    [
        ("saxpy_small", ["dram.clock=20"], "DRAM bandwidth"),
        ("saxpy_small", ["dram.latency=9000"], "DRAM latency"),
        ("saxpy_small", ["l2.perfect=true", "fetch.perfect=true", "l2.latency=9000"], "L2 latency"),
        ("saxpy_small", ["pipe.fp32_interval=200", "chip.sms=8", "chip.gpcs=2"], "the FP32 pipes"),
        ("saxpy_small", ["launch.gap=90000"], "launch overhead"),
        ("saxpy_small", ["launch.block_interval=200"], "the rate of block launches"),
        ("triton_gemm_tma", ["tensor.rate=64", "chip.sms=8", "chip.gpcs=2"], "the tensor cores"),
        ("triton_gemm_tma", ["tma.latency=9000"], "waits in the TMA pipeline"),
    ],
)
def test_names_the_part_that_was_made_slow(warpglass, tmp_path, launch, settings, limit):
    options = [f"--set={setting}" for setting in settings]
    warpglass("sim", LAUNCHES / launch, "--report", tmp_path / "r.html", *options)
    assert f"Limited by {limit}: " in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("launch", "settings", "lead"),
    [
        ("saxpy_small", ["launch.gap=10"], "Limited by a small grid: its "),
        ("ffma", [], "Limited by a small grid: its "),
        ("saxpy_small", ["launch.gap=90000"], "Limited by launch overhead: "),
    ],
)
def test_the_limit_names_a_grid_of_16_blocks(warpglass, tmp_path, launch, settings, lead):
    few = copy_launch(tmp_path / "few", LAUNCHES / launch, grid=[16, 1, 1])
    warpglass("sim", few, "--report", tmp_path / "r.html", *(f"--set={setting}" for setting in settings))
    verdict = re.search('"verdict">(.*?)<', (tmp_path / "r.html").read_text())[1]
    assert verdict.startswith(lead) and "16 blocks leave 116 of the 132 SMs idle" in verdict


def test_gives_registers_spills_and_the_bytes_on_each_link(warpglass, tmp_path):
    results = simulate(warpglass, tmp_path / "r.json", LAUNCHES / "local_array", "--report", tmp_path / "r.html")
    (kernel,), page = results["kernels"], (tmp_path / "r.html").read_text()
    stored, read = (
        scaled(32 * kernel["counters"][name], "B")
        for name in ("l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", "dram__sectors_read.sum")
    )
    facts = dict(rows_of(page, "Launch and resources"))
    assert (facts["registers"], facts["shared memory"]) == (f"{kernel['registers']} a thread", "none")
    assert facts["spills, local arrays"].startswith(f"192 bytes a thread; {stored} stored")
    chart = re.search('class="memory">.*?</svg>', page)[0]
    assert f">local stores {stored}<" in chart and f">{read}, " in chart


def test_shows_the_advice_and_the_accesses_that_sim_found(warpglass, tmp_path):
    options = "--kernels", "transpose", "--advise", "--report", tmp_path / "r.html"
    (kernel,) = simulate(warpglass, tmp_path / "r.json", CAPTURE.with_name("capture-1"), *options)["kernels"]
    page, best = (tmp_path / "r.html").read_text(), kernel["advice"][0]
    first = re.search("<li>(.*?)</li>", page)[1]
    assert best["title"] in first and f"{microseconds(best['time_ns'])} without it" in first
    conflicts = (row[-1].partition(" ")[0].replace(",", "") for row in tables_of(page, "Memory accesses")[-1])
    counted = kernel["counters"]["l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"]
    assert sum(map(int, filter(None, conflicts))) == counted > 0


def test_a_load_is_waited_for_at_its_use_which_has_its_source_line(warpglass, tmp_path):
    (tmp_path / "k.cu").write_text("// first\ny[i] = a * x[i] < y[i];\n")
    (tmp_path / "private.txt").write_text("not for a page\n")
    lines = [[0, "private.txt", 1], [0x30, "k.cu", 2]]
    lines = [{"offset": offset, "file": str(tmp_path / file), "line": line} for offset, file, line in lines]
    launch = copy_launch(tmp_path / "launch", source_lines=lines)
    code = simulate(warpglass, tmp_path / "r.json", launch, "--report", tmp_path / "r.html")["kernels"][0]["code"]
    waits = code["stall_cycles"]["long_scoreboard"]
    assert code["text"][waits.index(max(waits))].startswith("FFMA")
    assert code["line"][:5] == [1, 1, 1, 2, 2]
    page = (tmp_path / "r.html").read_text()
    assert "k.cu:2  y[i] = a * x[i] &lt; y[i];" in page
    assert "private.txt:1" in page and "not for a page" not in page


def test_sums_time_by_layer_and_keeps_names_as_text(warpglass, tmp_path):
    for index, layer in enumerate([HOSTILE, "mlp", "mlp"]):
        copy_launch(tmp_path / "run" / str(index), kernel=HOSTILE, tag=layer)
    results = simulate(warpglass, tmp_path / "r.json", tmp_path / "run")
    warpglass("report", tmp_path / "r.json", "--title", HOSTILE)
    page = (tmp_path / "r.html").read_text()
    assert "<img" not in page and page.count("</title>") == 1 and "&lt;img src=x" in page
    row = re.sub("<[^>]*>", " ", re.search(r">mlp</a>.*?</tr>", page)[0]).split()
    assert row[1:3] == ["2", f"{results['tags']['mlp']['kernel_time_ns'] / 1000:.2f}"]
    assert "Simulate with --detail" in page
    warpglass("report", tmp_path / "r.json", "--kernels", "1-")
    assert re.findall(r'<section id="k(\d)"', (tmp_path / "r.html").read_text()) == ["1", "2"]


def test_gives_the_total_what_it_leaves_out_and_where_each_node_ran(warpglass, tmp_path):
    results = simulate(warpglass, tmp_path / "r.json", CAPTURE, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert f"{microseconds(results['total']['time_ns'])} from start to end;" in page and results["notes"][0] in page
    assert {row[1]: int(row[0]) for row in rows_of(page, "Left out of the total")} == results["left_out"]
    assert {row[0]: row[4] for row in rows_of(page, "Time by operator")} == {
        name or "(no operator)": microseconds(part["time_ns"]) for name, part in results["operators"].items()
    }
    nodes = sorted(results["kernels"] + results["transfers"], key=lambda node: node["start_ns"])
    assert [row[4:6] for row in rows_of(page, "Work in order of start")] == [
        [str(node["stream"]), microseconds(node["start_ns"])] for node in nodes
    ]
    warpglass("report", tmp_path / "r.json", "--kernels", "1")
    excerpt = (tmp_path / "r.html").read_text()
    assert "This page keeps 1 launch" in excerpt
    assert [row[0] for row in rows_of(excerpt, "Time by operator")] == [OPERATOR]


def test_copies_alone_make_a_page_and_their_names_stay_text(warpglass, tmp_path):
    def edit(nodes):
        return [node | {"tag": HOSTILE, "operator": HOSTILE} for node in only_transfers(nodes)]

    warpglass("sim", copy_capture(tmp_path / "c", edit, omitted={HOSTILE: 1}), "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "3 copies and memsets simulated" in page and len(rows_of(page, "Work in order of start")) == 3
    assert "<img" not in page and "&lt;img" in rows_of(page, "Time by operator")[0][0]


def test_a_total_with_a_failed_launch_is_marked(warpglass, tmp_path):
    warpglass("sim", copy_capture(tmp_path / "c", with_failing_launch), "--report", tmp_path / "r.html", status=1)
    page = (tmp_path / "r.html").read_text()
    assert "from start to end (incomplete: 1 launch failed)" in page
    assert [row[0] for row in rows_of(page, "Time by layer") if "incomplete: 1 launch failed" in row] == ["first"]


def test_results_without_starts_stand_back_to_back_and_failures_mark_them():
    results = json.loads(CAPTURE.with_name("results-1.json").read_text())
    (kernel,) = results["kernels"]
    results |= {"kernels": [kernel, kernel | {"index": 1}], "failures": [{"index": 2, "name": "k", "error": "why"}]}
    page = run_page.run_page(run_of(results), "old")
    assert "back to back (incomplete: 1 launch failed)" in page
    second_start = kernel["time_ns"] + float(results["parameters"]["launch.gap"])
    assert [row[5] for row in rows_of(page, "Work in order of start")] == ["0.00 µs", microseconds(second_start)]


def test_a_long_run_lists_only_what_stalls_most_in_its_short_kernels(warpglass, tmp_path, monkeypatch):
    results = simulate(warpglass, tmp_path / "r.json", LAUNCHES / "triton_gemm", "--detail")
    kernel = results["kernels"][0]
    results["kernels"] = [kernel, kernel | {"index": 1, "name": "longer", "time_ns": 1e6}]
    monkeypatch.setattr(run_page, "MOST_LISTED_INSTRUCTIONS", 100)
    page = run_page.run_page(run_of(results), "long")
    assert (page.count('id="k0-'), page.count('id="k1-')) == (10, len(kernel["code"]["offset"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{\n[", "r.json:2: not valid JSON"),
        ("[]", "is not what `warpglass sim --json` writes"),
        (json.dumps({"results": 2}), "cannot read results of format 2"),
        (json.dumps({"kernels": [{"name": "k"}]}), "it has no 'cycles'"),
    ],
)
def test_refuses_what_is_not_results(warpglass, tmp_path, text, message):
    (tmp_path / "r.json").write_text(text)
    assert message in warpglass("report", tmp_path / "r.json", status=2).stderr
    assert not (tmp_path / "r.html").exists()


def test_results_survive_a_report_that_cannot_be_made(warpglass, tmp_path):
    assert warpglass("sim", SAXPY, "--report", tmp_path / "no" / "r.html", status=2).stdout == ""
    warpglass("sim", SAXPY, "--report", tmp_path / "r.html", status=2, env={"WARPGLASS_PYTHON": "/no/python"})
    warpglass("report", tmp_path / "r.html.json", "-o", tmp_path / "r.html")
    assert "overwrite" in warpglass("report", tmp_path / "r.html.json", "-o", tmp_path / "r.html.json", status=2).stderr
