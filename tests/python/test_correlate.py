import json
from pathlib import Path

import pytest
from warpglass.calibration.counter_files import read_counters
from warpglass.errors import InputError
from warpglass.kernel_names import plain_name

DATA = Path(__file__).resolve().parents[1] / "data"
HEADER = (
    "launch,cycles,smsp__inst_executed.sum,dram__sectors_read.sum,kernel,grid,block,caches,profiler_overhead,format\n"
)


def measured(path, *launches, caches="cold", overhead=""):
    rows = (
        f"{path.stem}/{number:03},{cycles},500,80,{name},{blocks}x1x1,32x1x1,{caches},{overhead},1\n"
        for number, (name, blocks, cycles) in enumerate(launches)
    )
    path.write_text(HEADER + "".join(rows))
    return path


def simulated(path, *launches, cold=True, **extra):
    counters = {"smsp__inst_executed.sum": 510, "dram__sectors_read.sum": 0}
    kernels = [
        {"name": name, "grid": [blocks, 1, 1], "block": [32, 1, 1], "cycles": cycles, "counters": counters} | extra
        for name, blocks, cycles in launches
    ]
    path.write_text(json.dumps({"cold": cold, "profiler_overhead": 4000, "kernels": kernels}))
    return path


def row(output, first_word):
    return next(line.split()[1:] for line in output.splitlines() if line.startswith(first_word + " "))


def test_reports_mean_error_bias_worst_case_and_correlation(warpglass, tmp_path):
    hardware = measured(tmp_path / "hw.csv", ("a", 1, 1000), ("b", 1, 2000), ("b", 1, 3000))
    model = simulated(tmp_path / "sim.json", ("a", 1, 1100), ("b", 1, 1600), ("b", 1, 3000))
    output = warpglass("correlate", hardware, model).stdout
    assert row(output, "cycles") == ["3", "10.0%", "-3.3%", "-20.0%", "0.9646"]
    assert row(output, "smsp__inst_executed.sum") == ["3", "2.0%", "+2.0%", "+2.0%", "-"]
    assert row(output, "b") == ["2", "10.0%", "-10.0%", "-20.0%", "-"]
    assert row(output, "hw/001") == ["b", "2,000", "1,600", "-20.0%"]
    assert "dram__sectors_read" not in output


def test_gives_the_distance_between_stall_reasons(warpglass, tmp_path):
    names = [f"smsp__warps_issue_stalled_{reason}.sum" for reason in ("selected", "wait", "barrier")]
    hardware = tmp_path / "hw.csv"
    hardware.write_text(f"launch,cycles,{','.join(names)}\nhw/000,1000,200,400,400\n")
    counters = {"smsp__inst_executed.sum": 100, names[1]: 350, names[2]: 50}
    model = simulated(tmp_path / "hw.json", ("a", 1, 1000), counters=counters)
    assert "on average, 30.0% of a launch's warp cycles" in warpglass("correlate", hardware, model).stdout


def test_launches_pair_by_kernel_and_shape_whatever_their_order(warpglass, tmp_path):
    hardware = measured(tmp_path / "hw.csv", ("_Z5scalePf", 1, 1000), ("_Z5scalePf", 2, 5000))
    model = simulated(tmp_path / "sim.json", ("scale(float*)", 2, 5000), ("scale(float*)", 1, 1000))
    assert row(warpglass("correlate", model, hardware).stdout, "cycles")[:2] == ["2", "0.0%"]


def test_a_kernel_with_unequal_counts_is_reported_not_guessed(warpglass, tmp_path):
    hardware = measured(tmp_path / "hw.csv", ("a", 1, 1000), ("b", 1, 2000), ("b", 1, 3000))
    model = simulated(tmp_path / "sim.json", ("a", 1, 1000), ("b", 1, 2000))
    output = warpglass("correlate", hardware, model).stdout
    assert row(output, "cycles")[0] == "1"
    assert "hw: b <<<(1, 1, 1), (32, 1, 1)>>>: 2 measured, 1 simulated" in output


def test_the_profilers_cost_on_the_measuring_host_replaces_the_presets(warpglass, tmp_path):
    # The simulated kernel's own 6,000 cycles hold 180 of the table's 3,000.
    hardware = measured(tmp_path / "hw.csv", ("a", 1, 8820), overhead=3000)
    output = warpglass("correlate", hardware, simulated(tmp_path / "sim.json", ("a", 1, 10000))).stdout
    assert row(output, "cycles")[1] == "0.0%"


@pytest.mark.parametrize(("caches", "cold"), [("cold", False), ("warm", True)])
def test_cold_is_never_compared_with_warm(warpglass, tmp_path, caches, cold):
    hardware = measured(tmp_path / "hw.csv", ("a", 1, 1000), caches=caches)
    done = warpglass("correlate", hardware, simulated(tmp_path / "sim.json", ("a", 1, 1000), cold=cold), status=2)
    assert f"measured with {caches} caches" in done.stderr
    assert done.stdout == ""


def test_a_table_without_kernel_names_pairs_by_workload_and_number(warpglass, tmp_path):
    (tmp_path / "gpu.csv").write_text("launch,cycles\nfirst/001,200\nsecond/000,10\nsecond/001,10\nthird/000,5\n")
    first = simulated(tmp_path / "first.json", ("a", 1, 999), ("b", 1, 210))
    partial = simulated(tmp_path / "second.json", ("c", 1, 10))
    output = warpglass("correlate", tmp_path / "gpu.csv", first, partial).stdout
    assert row(output, "cycles")[:2] == ["1", "5.0%"]
    for note in ("first/000: simulated, not measured", "second/001, but 1 simulated", "third: 1 measured, 0 simulated"):
        assert note in output


def test_the_page_plots_each_metric_and_keeps_names_as_text(warpglass, tmp_path):
    pytest.importorskip("plotly")
    hardware = measured(tmp_path / "hw.csv", ("a", 1, 1000))
    model = simulated(tmp_path / "sim.json", ("a", 1, 1100), tag="<img src=x>")
    warpglass("correlate", hardware, model, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text().split("<body>")[-1]
    assert page.count("Plotly.newPlot") == 2
    assert "&lt;img src=x&gt;" in page and "<img" not in page


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "found no header line"),
        ("launch,cycles\n", "holds no launches"),
        ("launch,cycles\nhw/000,fast\n", "hw.csv:2: 'fast' under 'cycles' is not a number"),
        ("launch,cycles\nhw/000,1,000\n", "3 values under 2 columns"),
        ("launch;cycles\nhw/000;1.000\n", "decimal or a thousands mark"),
        ("launch,cycles\nhw/000,1\nhw/0,2\n", "hw/000 appears twice"),
        ("launch,cycles,format\nhw/000,1,2\n", "cannot read counter format 2"),
        ("launch,cycles,kernel\nhw/000,1,other\n", "no launch could be paired"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(warpglass, tmp_path, content, message):
    (tmp_path / "hw.csv").write_text(content)
    model = simulated(tmp_path / "sim.json", ("a", 1, 1000))
    assert message in warpglass("correlate", tmp_path / "hw.csv", model, status=2).stderr


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbfLaunch, Cycles ,x__y.avg\r\n\r\nw/000,"1,234,567",2.5\r\n,,\r\n',
        b"H100, Monday\nlaunch;cycles;x__y.avg\nw/000;1.234.567;2,5\n",
        "launch\tcycles\tx__y.avg\nw/000\t1\u00a0234\u00a0567\t2.5\n".encode("utf-16"),
    ],
)
def test_a_table_reads_the_same_as_a_spreadsheet_saves_it(tmp_path, content):
    (tmp_path / "hw.csv").write_bytes(content)
    (launch,) = read_counters(tmp_path / "hw.csv")
    assert (launch.label, launch.metrics) == ("w/000", {"cycles": 1234567, "x__y.avg": 2.5})


def test_exports_joined_into_one_file_are_refused(tmp_path):
    (tmp_path / "hw.csv").write_text("ID,Kernel Name,x__y.sum\n0,a,1\nID,Kernel Name,x__y.sum\n0,b,1\n")
    with pytest.raises(InputError, match="ID 0 names two kernels"):
        read_counters(tmp_path / "hw.csv")


@pytest.mark.parametrize(
    "name",
    [
        "_ZN12_GLOBAL__N_15scaleILi4EEEvPf",
        "void <unnamed>::scale<(int)4>(float *)",
        "void (anonymous namespace)::scale<4>(float*)",
        "scale",
    ],
)
def test_every_spelling_of_a_kernel_has_one_plain_name(name):
    assert plain_name(name) == "scale"


def test_real_results_pair_and_a_failed_kernel_keeps_its_place(warpglass, tmp_path):
    launch = DATA / "launches" / "saxpy_small"
    warpglass("sim", launch, "--cold", "--json", tmp_path / "run.json")
    results = json.loads((tmp_path / "run.json").read_text())
    (kernel,) = results["kernels"]
    results["failures"] = [{"name": "broken", "index": kernel["index"] - 1, "error": "deadlock"}]
    (tmp_path / "run.json").write_text(json.dumps(results))
    (tmp_path / "hw.csv").write_text(f"launch,cycles\nrun/000,7\nrun/001,{kernel['cycles'] * 2}\n")
    output = warpglass("correlate", tmp_path / "hw.csv", tmp_path / "run.json").stdout
    assert row(output, "saxpy")[:3] == ["1", "50.0%", "-50.0%"]
    assert "run/000: its simulation failed" in output


def test_reads_an_export_of_nsight_compute():
    launches = read_counters(DATA / "ncu_export.csv")
    assert [(plain_name(x.kernel), x.grid, x.cold) for x in launches] == [("time_accesses", (132, 1, 1), True)] * 2
    assert [x.metrics["cycles"] for x in launches] == [133636, 91152]


def test_the_raw_page_is_scaled_by_its_row_of_units(tmp_path):
    (tmp_path / "raw.csv").write_text(
        '"ID","Kernel Name","device__attribute_display_name","gpc__cycles_elapsed.max","gpu__time_duration.sum"\n'
        '"","","","Kcycle","us"\n"0","scale(float *)","NVIDIA H100","1,200.5","2.50"\n'
    )
    (launch,) = read_counters(tmp_path / "raw.csv")
    assert launch.metrics == {"cycles": 1200500, "gpu__time_duration.sum": 2500}
