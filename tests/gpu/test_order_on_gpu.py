"""The order, copies, operators and omissions that a capture records on a Hopper GPU."""

import json
import sys
from pathlib import Path

import pytest
from capturing import BUILD, PROGRAMS, capture, description, nodes, run

ORDER = BUILD / "warpglass-order"


def capture_scene(scene):
    assert capture("--profiler-range", "--", ORDER, scene).stdout == run(ORDER, scene).stdout


def edges():
    return [" ".join(f"{kind}:{earlier}" for earlier, kind in node.get("waits_for", [])) for node in nodes()]


def transfers():
    """Each as (source, destination, row bytes, rows, slices); a memset has no source."""
    return [
        (box.get("from", {}).get("memory"), box["to"]["memory"], box["row_bytes"], box.get("rows"), box.get("slices"))
        for node in nodes()
        for box in node.get("copy", node.get("memset", []))
    ]


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        ("events", ["", "event:0", "stream:0", "event:1 stream:2", "host:3", "host:3", "host:4 host:5"]),
        ("default_streams", ["", "", "", "stream:0 stream:1", "stream:3"]),
        ("dependent", ["", "programmatic:0", "stream:1"]),
        ("graph", ["", "graph:0", "graph:0", "programmatic:2", "graph:1 graph:3", "stream:4"]),
        ("redundant", ["", "graph:0", "graph:0 graph:1"]),
        ("copies", ["", *(f"stream:{node}" for node in range(6)), "host:6"]),
    ],
)
def test_what_orders_work_becomes_edges(scene, expected):
    capture_scene(scene)
    assert edges() == expected


def test_each_default_stream_has_its_own_id_and_pinned_memory_is_named():
    capture_scene("default_streams")
    streams = [node["stream"] for node in nodes()]
    assert (len(set(streams)), streams[1]) == (4, streams[4])
    assert "host_memory" in description(3)
    assert "host_memory" not in description(4)


def test_copies_and_memsets_of_every_shape():
    capture_scene("copies")
    assert transfers() == [
        ("pinned", "device", 1024, None, None),
        ("device", "device", 2048, None, None),
        (None, "device", 4096, None, None),
        (None, "device", 100, 3, None),
        ("device", "pinned", 64, 4, None),
        ("device", "device", 32, 2, 3),
        ("device", "pageable", 8, None, None),
        ("pageable", "device", 16, None, None),
    ]


def test_a_batch_of_copies_is_one_node():
    capture_scene("batched")
    assert len(nodes()) == 1
    assert transfers() == [("pinned", "device", 128, None, None), ("pinned", "device", 256, None, None)]


def test_a_graphs_copies_and_memsets():
    capture_scene("graph")
    assert transfers() == [(None, "device", 64, None, None), ("pinned", "device", 128, None, None)]
    assert [node.get("replay") for node in nodes()] == [1] * 5 + [None]


def test_a_green_context_and_the_whole_gpu():
    capture_scene("green")
    assert [node.get("context") for node in nodes()] == [None, 1]
    assert edges() == ["", "event:0"]
    assert description(2)["sms"] == 16
    assert json.loads(Path("run/process-1/gpu-0/launches.jsonl").read_text().splitlines()[0])["sms"] >= 114


def test_what_a_capture_cannot_hold_is_counted():
    capture_scene("omitted")
    omitted = json.loads(Path("run/process-1/summary.json").read_text())["omitted"]
    for words in ["priority", "access-policy", "host functions", "stream memory operations", "arrays", "prefetches"]:
        assert [count for what, count in omitted.items() if words in what] == [1], words


def test_operators_and_modules_of_an_unchanged_program_in_forward_backward_and_replay():
    command = [sys.executable, PROGRAMS / "labelled_step.py"]
    assert capture("--profiler-range", "--", *command).stdout == run(*command).stdout
    eager, replayed = (
        [(node.get("tag"), node.get("operator")) for node in nodes() if ("replay" in node) == in_graph]
        for in_graph in (False, True)
    )
    forward = [("0", "aten::mm([32, 128], [128, 256])"), ("1", "aten::gelu([32, 256])")]
    assert list(dict.fromkeys(eager))[:2] == forward
    assert ("1.backward", "aten::gelu_backward([32, 256], [32, 256])") in eager
    assert list(dict.fromkeys(replayed)) == [(None, "aten::copy_([32, 128], [32, 128])"), *forward]


def test_operators_can_be_left_out():
    capture("--profiler-range", "--no-operators", "--", sys.executable, PROGRAMS / "labelled_step.py")
    assert {(node.get("tag"), node.get("operator")) for node in nodes()} == {(None, None)}
