"""`warpglass sim` on captures with streams, graphs and copies. No test pins a time of the model."""

import itertools
import json
import re

import pytest
from studies import CAPTURE, HOSTILE, OPERATOR, copy_capture, only_transfers, simulate, with_failing_launch

TOTAL_KEYS = {"kernels", "cycles", "kernel_time_ns", "time_ns", "transfers", "transfer_time_ns", "failed", "complete"}
LEFT_OUT = {
    "host functions in streams or graphs, whose time is left out": 1,
    "launches skipped: past the limit on launches": 1,
}


@pytest.fixture
def sim(warpglass, tmp_path):
    """Gives the JSON, and the finished command."""

    def run(*arguments, **options):
        done = warpglass("sim", "--json", tmp_path / "r.json", *arguments, **options)
        return json.loads((tmp_path / "r.json").read_text()), done

    return run


def end(node):
    return node["start_ns"] + node["time_ns"]


def warnings(done):
    return re.findall("warpglass: warning: (.*)", done.stderr)


def rows_under(text, title):
    return [line.strip() for line in text.split(f"\n{title}\n")[1].split("\n\n")[0].splitlines()]


def test_each_node_has_its_stream_operator_and_start(sim):
    results, _ = sim(CAPTURE)
    kernels, transfers = results["kernels"], results["transfers"]
    assert [(x["stream"], x["operator"]) for x in kernels] == [(1, ""), (8, OPERATOR), (8, ""), (100, "")]
    assert [(x["kind"], x["direction"], x["bytes"], x["stream"], x["tag"], x["operator"]) for x in transfers] == [
        ("copy", "host_to_device", 4, 1, "first", ""),
        ("copy", "host_to_device", 48, 8, "", ""),
        ("memset", "device", 32, 8, "", ""),
    ]
    assert all(x["time_ns"] > 0 and "dram__sectors_write.sum" in x["counters"] for x in transfers)
    # The third launch is a programmatic dependent, which need not wait for the second's end.
    for chain in ([transfers[0], kernels[0], *transfers[1:], kernels[1]], kernels[2:]):
        assert all(end(before) <= after["start_ns"] for before, after in itertools.pairwise(chain))
    assert kernels[1]["start_ns"] <= kernels[2]["start_ns"]


def test_the_total_spans_the_nodes_and_its_parts_add_up_to_it(sim):
    results, _ = sim(CAPTURE)
    total, nodes = results["total"], results["kernels"] + results["transfers"]
    assert min(x["start_ns"] for x in nodes) == 0 and total["time_ns"] == pytest.approx(max(map(end, nodes)))
    assert [total[key] for key in ("kernels", "transfers", "failed", "complete")] == [4, 3, 0, True]
    assert total["transfer_time_ns"] == pytest.approx(sum(x["time_ns"] for x in results["transfers"]))
    assert results["operators"].keys() == {"", OPERATOR} and results["launch_mode"] is None
    for parts in (results["tags"].values(), results["operators"].values()):
        assert all(part.keys() >= TOTAL_KEYS for part in parts)
        for key in TOTAL_KEYS - {"complete"}:
            assert sum(part[key] for part in parts) == pytest.approx(total[key])


def test_streams_that_do_not_wait_for_each_other_overlap(sim, tmp_path):
    def copy_and_launch(waits_for):
        def edit(nodes):
            nodes[2]["copy"][0] |= {"row_bytes": 1 << 20, "rows": 1}
            return [nodes[2] | {"waits_for": []}, nodes[1] | {"waits_for": waits_for}]

        return sim(copy_capture(tmp_path / str(len(waits_for)), edit))[0]

    free, waiting = copy_and_launch([]), copy_and_launch([[0, "event"]])
    assert free["kernels"][0]["start_ns"] < end(free["transfers"][0])
    assert waiting["kernels"][0]["start_ns"] >= end(waiting["transfers"][0])
    assert free["total"]["time_ns"] < waiting["total"]["time_ns"]


def test_the_summary_gives_time_by_operator_and_by_layer(sim):
    results, done = sim(CAPTURE)
    by_operator, by_layer = rows_under(done.stdout, "By operator"), rows_under(done.stdout, "By layer")
    assert {row.split("%  ")[1] for row in by_operator} == {
        "(no operator): 3 kernels, 3 copies and memsets",
        f"{OPERATOR}: 1 kernel",
    }
    assert by_layer[0].startswith(f"{results['tags']['first']['time_ns'] / 1000:.2f} us")
    assert by_layer[0].endswith("first: 1 kernel, 1 copy or memset") and len(by_layer) == 3
    assert f"Total on H100: {results['total']['time_ns'] / 1000:.2f} us for 4 kernels, 3 copies" in done.stdout


def test_what_is_left_out_is_counted_beside_the_total(sim):
    results, done = sim(CAPTURE)
    assert results["left_out"] == LEFT_OUT
    assert rows_under(done.stdout, "Left out:") == [f"{count} {what}" for what, count in LEFT_OUT.items()]
    assert "slow host" in results["notes"][0] and all(note in done.stdout for note in results["notes"])


def test_names_reach_the_json_whole_and_cannot_drive_a_terminal(sim, tmp_path):
    def edit(nodes):
        return [node | {"tag": HOSTILE, "operator": HOSTILE} for node in only_transfers(nodes)]

    results, done = sim(copy_capture(tmp_path / "c", edit, omitted={HOSTILE: 2}, gpu=HOSTILE))
    assert [list(results[key]) for key in ("tags", "operators", "left_out")] == [[HOSTILE]] * 3
    assert "\x1b[2J" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("name", "sms", "options", "timed_on", "warns"),
    [
        ("NVIDIA H200", 132, [], "H200", False),
        ("NVIDIA H100 80GB HBM3", 132, [], "H100", False),
        ("NVIDIA H100 PCIe", 114, [], "H100", True),
        ("NVIDIA H100 PCIe", 114, ["--set", "chip.sms=114"], "H100", False),
        ("NVIDIA H200", 132, ["--gpu", "h100"], "H100", True),
        ("Fake GPU", 114, [], "H100", True),
    ],
)
def test_the_gpu_is_the_captured_one_and_another_gets_a_warning(sim, tmp_path, name, sms, options, timed_on, warns):
    results, done = sim(copy_capture(tmp_path / "c", gpu=name, sms=sms), *options)
    warning = f"captured on the {name} with {sms} SMs, and timed on the {timed_on} with 132"
    assert (results["gpu"], warnings(done)) == (timed_on, [warning] * warns)


def test_a_capture_of_format_1_keeps_the_h100_and_one_stream(sim):
    results, done = sim(CAPTURE.with_name("capture-1"))
    assert (results["gpu"], results["transfers"], warnings(done)) == ("H100", [], [])
    assert all(end(before) < after["start_ns"] for before, after in itertools.pairwise(results["kernels"]))
    assert any("holds only launches" in note for note in results["notes"])


def test_the_launch_mode_changes_the_total_and_is_named(sim):
    totals = {}
    for mode in ("stream", "graph"):
        results, done = sim(CAPTURE, "--launch-mode", mode)
        assert results["launch_mode"] == mode and f" in {mode} mode" in done.stdout
        totals[mode] = results["total"]["time_ns"]
    assert totals["graph"] < totals["stream"]


def test_an_unknown_launch_mode_is_refused(warpglass):
    done = warpglass("sim", CAPTURE, "--launch-mode", "eager", status=2)
    assert done.stdout == "" and all(word in done.stderr for word in ("eager", "stream", "graph"))


@pytest.mark.parametrize(("kernels", "indices", "transfers"), [("1-2", [1, 2], 0), ("tag:first", [0], 1)])
def test_what_kernels_does_not_choose_is_left_out(sim, kernels, indices, transfers):
    results, _ = sim(CAPTURE, "--kernels", kernels)
    assert ([x["index"] for x in results["kernels"]], len(results["transfers"])) == (indices, transfers)
    assert results["left_out"] == LEFT_OUT | {
        "launches that --kernels does not choose": 4 - len(indices),
        "copies and memsets that --kernels does not choose": 3 - transfers,
    }


def test_a_capture_of_copies_alone_has_a_total(sim, tmp_path):
    results, done = sim(copy_capture(tmp_path / "c", only_transfers))
    assert (results["kernels"], results["total"]["transfers"], results["total"]["complete"]) == ([], 3, True)
    assert results["total"]["time_ns"] == pytest.approx(max(map(end, results["transfers"])))
    assert re.search(r"Total on H100: [\d.]+ us for 3 copies and memsets", done.stdout)


def test_the_timeline_has_each_node_on_its_streams_track(warpglass, tmp_path):
    results = simulate(warpglass, tmp_path / "r.json", CAPTURE, "--timeline", tmp_path / "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    tracks = {x["tid"]: x["args"]["name"] for x in events if x["name"] == "thread_name"}
    drawn = [x for x in events if x["ph"] == "X" and tracks[x["tid"]].startswith("stream ")]
    copy = "copy host to device"
    assert [x["name"] for x in drawn] == [copy, "halve", copy, "memset device", "halve", "halve", "halve"]
    nodes = sorted(results["kernels"] + results["transfers"], key=lambda node: node["start_ns"])
    for event, node in zip(drawn, nodes, strict=True):
        assert tracks[event["tid"]].removesuffix(", overlapping") == f"stream {node['stream']}"
        assert (1000 * event["ts"], 1000 * event["dur"]) == pytest.approx((node["start_ns"], node["time_ns"]), abs=1)
        assert (event["args"].get("bytes"), event["args"]["operator"]) == (node.get("bytes"), node["operator"])


def test_a_failed_launch_marks_the_totals_that_lack_it(sim, tmp_path):
    results, done = sim(copy_capture(tmp_path / "c", with_failing_launch), status=1)
    assert [x["index"] for x in results["failures"]] == [0] and len(results["kernels"]) == 3
    assert (results["total"]["complete"], results["total"]["failed"]) == (False, 1)
    assert [name for name, part in results["tags"].items() if not part["complete"]] == ["first"]
    assert [name for name, part in results["operators"].items() if not part["complete"]] == [""]
    assert "Total on H100 (incomplete: 1 launch failed): " in done.stdout
    assert rows_under(done.stdout, "By layer")[0].endswith("(incomplete: 1 launch failed)")
