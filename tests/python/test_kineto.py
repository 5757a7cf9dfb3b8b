import json
import shutil
from pathlib import Path

import pytest
from api_support import LAUNCHES, ROOT, need, need_api, private_cache, python_environment, run_python  # noqa: F401
from studies import CAPTURE, HOSTILE, OPERATOR, copy_capture, only_transfers, with_failing_launch

torch = need("torch")
wg = need_api()
kineto = need("warpglass.kineto")
CPU_ONLY = [torch.profiler.ProfilerActivity.CPU]
SAXPY = LAUNCHES / "saxpy_small"


def exported(profiler, tmp_path):
    profiler.export_chrome_trace(str(tmp_path / "trace.json"))
    return json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


def of_category(events, category):
    return [event for event in events if event.get("cat") == category]


def averages(profiler):
    return {row.key: row for row in profiler.key_averages()}


def on_tracks(events):
    """The simulated GPU's slices in order of start, each with the name of its track."""
    own = [event for event in events if event.get("pid") == kineto.simulated_gpu.DEVICE]
    names = {event["tid"]: event["args"]["name"] for event in own if event["name"] == "thread_name"}
    return [(names[x["tid"]], x) for x in sorted(own, key=lambda event: event["ts"]) if x["ph"] == "X"]


def edited_snapshot(folder, **changes):
    shutil.copytree(SAXPY, folder)
    (folder / "launch.json").write_text(json.dumps(json.loads((SAXPY / "launch.json").read_text()) | changes))
    return folder


def test_a_launch_is_charged_to_its_operator_and_drawn_with_arrows(tmp_path):
    need_api("nvcc", "nvdisasm")
    scale = wg.compile_cuda(Path(__file__).with_name("api_kernels.cu"), "scale")
    launches = []

    def triple(source):
        out = torch.empty_like(source)
        launches.append(scale.launch(source, out, 3, len(out), grid=64, block=256, from_host=True))
        return out

    library = torch.library.Library("example", "DEF")
    library.define("triple(Tensor source) -> Tensor")
    library.impl("triple", triple, "CPU")
    source = torch.arange(16384.0)
    with kineto.profile(activities=CPU_ONLY) as profiler, torch.profiler.record_function("layer"):
        out = torch.ops.example.triple(source)

    assert torch.equal(out, 3 * source)
    events = exported(profiler, tmp_path)
    (kernel,), copies = of_category(events, "kernel"), of_category(events, "gpu_memcpy")
    assert kernel["dur"] == pytest.approx(launches[0].timing.time_ns / 1000, abs=0.001)
    assert [copy["args"]["bytes"] for copy in copies] == [65536, 65536]
    assert copies[1]["ts"] + copies[1]["dur"] <= kernel["ts"]

    labels = {
        (event["name"], event.get("tid")): event["args"]
        for event in events
        if event["pid"] == kernel["pid"] and event["ph"] == "M"
    }
    assert labels["process_name", 0]["name"] == "Warpglass (simulated)"
    assert labels["thread_name", kernel["tid"]]["name"] == launches[0].results.gpu

    (operator,) = (event for event in events if event["name"] == "example::triple")
    starts, ends = ({event["id"]: event for event in of_category(events, "ac2g") if event["ph"] == ph} for ph in "sf")
    assert len(starts) == 3 and starts.keys() == ends.keys()
    assert {(start["pid"], start["tid"]) for start in starts.values()} == {(operator["pid"], operator["tid"])}
    assert {end["ts"] for end in ends.values()} == {event["ts"] for event in (kernel, *copies)}

    rows, device_us = averages(profiler), sum(event["dur"] for event in (kernel, *copies))
    assert rows["example::triple"].self_device_time_total == pytest.approx(device_us)
    assert (rows["layer"].self_device_time_total, rows["layer"].device_time_total) == (0, pytest.approx(device_us))
    assert "Self SIM" in profiler.key_averages().table()


def test_a_stored_capture_is_charged_to_its_layers(tmp_path):
    for number, tag in enumerate(["attention", "mlp", "mlp"]):
        edited_snapshot(tmp_path / "capture" / str(number), tag=tag)
    with kineto.profile(activities=CPU_ONLY) as profiler:
        first, *others = wg.simulate(tmp_path / "capture")
    rows = averages(profiler)
    assert rows["attention"].device_time_total == pytest.approx(first.time_ns / 1000, abs=0.001)
    assert rows["mlp"].device_time_total == pytest.approx(sum(kernel.time_ns for kernel in others) / 1000, abs=0.002)


@pytest.mark.filterwarnings("ignore:captured on")
def test_each_stream_copy_and_memset_stands_where_the_model_put_it(tmp_path):
    with kineto.profile(activities=CPU_ONLY) as profiler:
        results = wg.simulate(CAPTURE)
    drawn = [(track, x) for track, x in on_tracks(exported(profiler, tmp_path)) if x["cat"] != "gpu_user_annotation"]
    copy, kernel = ("gpu_memcpy", "Memcpy HtoD"), ("kernel", "halve")
    assert [(x["cat"], x["name"]) for _, x in drawn] == [copy, kernel, copy, ("gpu_memset", "Memset"), *[kernel] * 3]
    for (track, event), node in zip(
        drawn, sorted([*results, *results.transfers], key=lambda x: x.start_ns), strict=True
    ):
        assert track.split(",")[0] == f"H100 stream {node.stream}"
        start = event["ts"] - drawn[0][1]["ts"]
        assert (start, event["dur"]) == pytest.approx((node.start_ns / 1000, node.time_ns / 1000), abs=0.005)
    assert averages(profiler)[OPERATOR].device_time_total == pytest.approx(results[1].time_ns / 1000, abs=0.002)


def test_a_launch_that_overlaps_the_one_before_takes_another_track(tmp_path):
    wg.simulate(SAXPY).save(tmp_path / "r.json")
    run = json.loads((tmp_path / "r.json").read_text())
    run["kernels"] = [run["kernels"][0] | {"stream": 7, "start_ns": at, "time_ns": 1000} for at in (0, 600, 1200)]
    with kineto.profile(activities=CPU_ONLY) as profiler:
        kineto.replay(wg.Results(json.dumps(run), [[]] * 3))
    tracks = [track for track, event in on_tracks(exported(profiler, tmp_path)) if event["cat"] == "kernel"]
    assert tracks == ["H100 stream 7", "H100 stream 7, overlapping 1", "H100 stream 7"]


@pytest.mark.filterwarnings("ignore:captured on")
def test_copies_alone_are_shown(tmp_path):
    with kineto.profile(activities=CPU_ONLY) as profiler:
        wg.simulate(copy_capture(tmp_path / "c", only_transfers))
    events = exported(profiler, tmp_path)
    assert [len(of_category(events, name)) for name in ("gpu_memcpy", "gpu_memset", "kernel")] == [2, 1, 0]


@pytest.mark.filterwarnings("ignore:captured on")
def test_the_total_says_what_it_lacks_and_is_added_to_no_time(tmp_path):
    capture = copy_capture(tmp_path / "c", with_failing_launch, omitted={"host functions": 2, HOSTILE: 1})
    with kineto.profile(activities=CPU_ONLY) as profiler:
        results = wg.simulate(capture, keep_going=True)
    (total,) = (event for track, event in on_tracks(exported(profiler, tmp_path)) if track == "H100 total")
    assert total["name"] == "Total (incomplete: 1 launch failed)"
    assert total["dur"] == pytest.approx(results.time_ns / 1000, abs=0.005)
    assert total["args"]["left out: host functions"] == 2 and "slow host" in total["args"]["notes"]
    assert total["name"] not in averages(profiler)


def test_only_what_happens_while_recording_is_shown_and_only_once(tmp_path):
    kineto.enable()
    kineto.enable()
    results = wg.simulate(SAXPY)
    with pytest.raises(wg.InputError, match="needs a profile"):
        kineto.replay(results)
    with torch.profiler.profile(
        activities=CPU_ONLY, schedule=torch.profiler.schedule(wait=1, warmup=1, active=2)
    ) as profiler:
        for _ in range(3):
            wg.simulate(SAXPY)
            profiler.step()
        kineto.replay(results)
    assert len(of_category(exported(profiler, tmp_path), "kernel")) == 2

    kineto.disable()
    with torch.profiler.profile(activities=CPU_ONLY) as profiler:
        wg.simulate(SAXPY)
    assert not of_category(exported(profiler, tmp_path), "kernel")


def test_twins_of_real_kernels_are_added_to_no_time(tmp_path):
    with kineto.profile(activities=CPU_ONLY) as profiler, torch.profiler.record_function("layer"):
        kineto.simulated_gpu._gpu.start(traces_cuda=True)  # as Kineto would on a GPU
        (kernel,) = wg.simulate(SAXPY)
    (twin,) = (event for event in exported(profiler, tmp_path) if event["name"].startswith("[simulated] "))
    assert twin["dur"] == pytest.approx(kernel.time_ns / 1000, abs=0.003)
    assert averages(profiler)["layer"].device_time_total == 0
    assert not any(row.self_device_time_total for row in profiler.key_averages())


def test_no_name_breaks_the_json(tmp_path):
    name = 'a "b" \\ \n\t\x01\x7f é {}'
    with kineto.profile(activities=CPU_ONLY) as profiler:
        wg.simulate(edited_snapshot(tmp_path / "odd", kernel=name, tag=name))
    (kernel,) = of_category(exported(profiler, tmp_path), "kernel")
    assert kernel["name"].split() == ["a", "'b'", "/", "?", "{}"]
    assert kernel["args"]["tag"].split() == ["a", "'b'", "/", "é", "{}"]


def test_a_failing_device_costs_the_others_nothing(tmp_path, capsys):
    class Broken(kineto.Device):
        def events(self, start_ns):
            raise RuntimeError("unplugged")

    kineto.disable()
    kineto.register(broken := Broken())
    with kineto.profile(activities=CPU_ONLY) as profiler:
        wg.simulate(SAXPY)
    kineto.unregister(broken)
    assert len(of_category(exported(profiler, tmp_path), "kernel")) == 1
    assert "unplugged" in capsys.readouterr().err


def test_a_build_for_another_version_is_refused(tmp_path, monkeypatch):
    kineto.enable()
    built = Path(kineto.device._library._name).read_bytes()
    (tmp_path / "other.so").write_bytes(built.replace(b"adapter for PyTorch 2.", b"adapter for PyTorch 1."))
    monkeypatch.setenv("WARPGLASS_KINETO_LIBRARY", str(tmp_path / "other.so"))
    with pytest.raises(wg.InputError, match=r"built for PyTorch 1\..*not for PyTorch 2\."):
        kineto.library.load_library()


def test_a_missing_compiler_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(wg.CompileError, match="no-such-compiler is missing"):
        kineto.build_library(tmp_path / "adapter.so")


def test_the_stub_gpu(tmp_path):
    kineto.enable()
    environment = python_environment(WARPGLASS_KINETO_LIBRARY=kineto.device._library._name)
    done = run_python(ROOT / "examples/stub_gpu/smoke_test.py", cwd=tmp_path, env=environment)
    assert done.stdout.splitlines() == [
        "trace exported: stub_gpu_trace.json",
        "found: ['stubGpuLaunchKernel', 'stubGpuMemcpyHtoD', 'stub_gpu_hello_kernel']",
        "missing: []",
        "trace validation passed",
    ]
    told = [line.removeprefix("[stub_gpu] ") for line in done.stderr.splitlines() if line.startswith("[stub_gpu]")]
    assert told == ["profiler start", "profiler stop", "processTrace"]
    if torch.version.cuda is None:
        assert "CUDA" not in done.stderr and "CUPTI" not in done.stderr
    events = json.loads((tmp_path / "stub_gpu_trace.json").read_text())["traceEvents"]
    stub = sorted((event for event in events if event["name"].startswith("stub")), key=lambda event: event["ts"])
    assert [(e["cat"], e["pid"], e["tid"], round(e["ts"] - stub[0]["ts"]), e["dur"]) for e in stub] == [
        ("privateuse1_runtime", 0, 0, 0, 80),
        ("kernel", 0, 7, 100, 600),
        ("gpu_memcpy", 0, 7, 750, 150),
    ]
