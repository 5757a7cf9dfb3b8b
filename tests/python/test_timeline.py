import json
from collections import defaultdict

from studies import HOSTILE, LAUNCHES, SAXPY, copy_launch, simulate


def checked_tracks(path):
    """Slices by process and track name. Perfetto drops a slice that overlaps another without lying inside it."""
    names, tracks, open_until = {}, defaultdict(list), defaultdict(list)
    for event in json.loads(path.read_text())["traceEvents"]:
        assert event["ph"] in ("M", "X", "C") and event["pid"] > 0
        if event["ph"] == "C":
            assert event["name"] == "power" and event["ts"] >= 0 and event["args"]["W"] > 0
            continue
        if event["ph"] == "M":
            assert event["name"] == ("thread_name" if event["tid"] else "process_name")
            assert names.setdefault((event["pid"], event["tid"]), event["args"]["name"]) == event["args"]["name"]
            continue
        assert event.keys() == {"ph", "pid", "tid", "ts", "dur", "name", "args"}
        start, end = round(event["ts"] * 1000), round((event["ts"] + event["dur"]) * 1000)
        key = names[event["pid"], 0], names[event["pid"], event["tid"]]
        assert 0 <= start <= end and (not tracks[key] or tracks[key][-1]["ts"] <= event["ts"])
        enclosing = open_until[key] = [until for until in open_until[key] if until > start]
        assert not enclosing or end <= enclosing[-1], event
        enclosing.append(end)
        tracks[key].append(event)
    return tracks


def named(tracks, process, name):
    return [
        x for key, slices in tracks.items() for x in slices if key[0].startswith(process) and x["name"].startswith(name)
    ]


def test_shows_a_pipeline_and_agrees_with_the_counters_on_any_threads(warpglass, tmp_path):
    launch, path = LAUNCHES / "triton_gemm_tma", tmp_path / "t.json"
    options = ["--timeline", path, "--timeline-sm", 1]
    kernel = simulate(warpglass, tmp_path / "r.json", launch, *options, "--threads", 1)["kernels"][0]
    assert kernel == simulate(warpglass, tmp_path / "r.json", launch)["kernels"][0]
    text, tracks = path.read_text(), checked_tracks(path)
    blocks = [x["name"] for x in named(tracks, "SM ", "block")]
    assert len(set(blocks)) == len(blocks) == kernel["blocks"]
    share = len(named(tracks, "SM 1", "block")[:1]) / kernel["blocks"]
    copies, products = named(tracks, "Inside SM 1", "TMA"), named(tracks, "Inside SM 1", "WGMMA")
    assert sum(x["args"]["bytes"] for x in copies) == kernel["counters"]["tma.bytes"] * share
    assert 4 * sum(x["args"]["cycles"] for x in products) >= kernel["counters"]["busy.tensor"] * share > 0
    assert products[0]["ts"] > copies[0]["ts"] + copies[0]["dur"]
    assert "HGMMA" in products[0]["args"]["at"] and named(tracks, "Inside SM 1", "mbarrier")
    warpglass("sim", launch, *options, "--threads", 2)
    assert path.read_text() == text


def test_launches_follow_each_other_under_their_own_names(warpglass, tmp_path):
    for index, launch in enumerate(["saxpy_small", "bulk_copy", "cluster_histogram"]):
        copy_launch(tmp_path / "run" / str(index), LAUNCHES / launch, kernel=HOSTILE, tag=HOSTILE)
    results = simulate(warpglass, tmp_path / "r.json", tmp_path / "run", "--timeline", tmp_path / "t.json")
    kernels = checked_tracks(tmp_path / "t.json")["Kernels", "kernel"]
    assert [x["args"]["layer"] for x in kernels] == [HOSTILE] * 3
    gap = float(results["parameters"]["launch.gap"])
    assert abs(kernels[1]["ts"] * 1000 - results["kernels"][0]["time_ns"] - gap) < 2


def test_a_long_run_is_cut_short_and_says_so(warpglass, tmp_path):
    launch = copy_launch(tmp_path / "launch", grid=[160000, 1, 1], block=[1, 1, 1], parameters="00" * 32)
    warpglass("sim", launch, "--timeline", tmp_path / "t.json")
    tracks = checked_tracks(tmp_path / "t.json")
    shown = len(named(tracks, "SM ", "block"))
    left_out = sum(int(x["name"].split()[0]) for key, xs in tracks.items() if key[1] == "left out" for x in xs)
    assert shown <= 150000 and shown + left_out == 160000


def test_refuses_an_sm_that_is_not_there(warpglass, tmp_path):
    done = warpglass("sim", SAXPY, "--timeline", tmp_path / "t.json", "--timeline-sm", 132, status=2)
    assert "SMs 0 to 131" in done.stderr
