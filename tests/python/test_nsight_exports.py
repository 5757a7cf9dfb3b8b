"""Nsight Compute's tables as people export them."""

import json

import pytest
from studies import SAXPY, simulate
from warpglass.calibration.counter_files import read_counters
from warpglass.calibration.gpus import Gpu, gpu_warning
from warpglass.errors import InputError

DETAILS = '"ID","Kernel Name","Block Size","Grid Size","CC","Metric Name","Metric Unit","Metric Value"\n'
SUMMARY = '"Process ID","Kernel Name","Invocations","Metric Name","Metric Unit","Minimum","Maximum","Average"\n'
EXPECTED = {"cycles": 5800, "gpu__time_duration.sum": 3100}


def details(*metrics, capability="9.0"):
    start = f'"0","scale(float *)","(64, 1, 1)","(2, 1, 1)","{capability}"'
    return DETAILS + "".join(f'{start},"{name}","{unit}","{value}"\n' for name, unit, value in metrics)


def summary(launches, low, high, mean, process=41):
    return f'"{process}","scale(float *)","{launches}","Elapsed Cycles","cycle","{low}","{high}","{mean}"\n'


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "hw.csv").write_text(text, encoding="utf-8")
        return read_counters(tmp_path / "hw.csv")

    return run


@pytest.fixture
def correlate(warpglass, tmp_path):
    def run(table, *cycles, options=(), status=0, name="scale"):
        counters = {
            "dram__sectors_read.sum": 220_000,
            "dram__sectors_write.sum": 80_000,
            "gpu__time_duration.sum": 3410,
        }
        shape = {"grid": [2, 1, 1], "block": [64, 1, 1]}
        kernels = [{"name": name, "cycles": each, "counters": counters} | shape for each in cycles]
        gpu = {"gpu": "H100", "parameters": {"chip.architecture": "90", "chip.sms": "132"}}
        (tmp_path / "sim.json").write_text(json.dumps({"cold": True, "kernels": kernels} | gpu))
        (tmp_path / "hw.csv").write_text(table)
        return warpglass("correlate", tmp_path / "hw.csv", tmp_path / "sim.json", *options, status=status)

    return run


def figures(done, metric):
    return next(line.split()[1:4] for line in done.stdout.splitlines() if line.startswith(metric + " "))


@pytest.mark.parametrize(
    "text",
    [
        details(("gpc__cycles_elapsed.avg", "cycle", "5,800.00"), ("Duration", "usecond", "3.10")),
        details(("sm__cycles_elapsed.max", "Kcycle", "5.80"), ("Duration", "\u00b5s", "3.10")),
        details(
            ("gpc__cycles_elapsed.avg", "cycle", "5,790.25"),
            ("Elapsed Cycles (gpc__cycles_elapsed.max)", "cycle", "5,800"),
            ("Duration (gpu__time_duration.sum)", "us", "3.10"),
            ("Memory Throughput (dram__bytes.sum.per_second)", "Gbyte/s", "12.50"),
        ),
        details(("Elapsed\xa0Cycles", "cycle", "5,800 (5,800; 5,700)"), ("Duration", "ns", "3,100")),
        SUMMARY + summary(1, *["5,800.00"] * 3) + '"41","scale(float *)","1","Duration","us","3.10","3.10","3.10"\n',
        "ID,Function Name,gpc__cycles_elapsed.max [cycle],gpu__time_duration.sum [ms]\n0,scale,5800,0.0031\n",
        'ID,Demangled Name,Duration [us],Cycles [cycle],Block Size [block]\n0,scale(),3.100,"5,800"," 64, 1, 1"\n',
        "Function Name;Duration [us];Elapsed Cycles [cycle]\nscale;3,10;5.800\n",
        "ID,0\nFunction Name,scale\nGrid Size,2, 1, 1\ngpc__cycles_elapsed.max [cycle],5,800 {8}\n"
        "gpu__time_duration.sum [us],3.10\n",
    ],
)
def test_every_layout_gives_the_same_launch(read, text):
    (launch,) = read(text)
    assert launch.kernel.startswith("scale") and launch.metrics == pytest.approx(EXPECTED)


def test_all_details_add_counts_and_their_advice_and_other_tables_do_no_harm(read):
    (launch,) = read(
        "ID,Process ID,Kernel Name,Body Item Label,Metric Name,Metric Unit,Metric Value,Rule Name,Rule Description\n"
        '"0","41","scale","A Chart","Duration","us","9.99",\n'
        '"0","41","scale","","Duration","us","3.10",\n'
        '"0","41","scale","","Cache Configuration","","CachePreferNone",\n'
        '"0","41","scale","","","","","Bottleneck","Look at\nthe stalls."\n'
        "    No links.\n\n"
        '"GPU ID","GPU Name","CPU Affinity"\n"0","NVIDIA H100","0-15"\n"1","NVIDIA H100","16-31"\n'
        '"0","41","scale","Device Memory","dram__sectors_read.sum","sector","1,024",'
    )
    assert launch.metrics == {"gpu__time_duration.sum": 3100, "dram__sectors_read.sum": 1024}


def test_a_transposed_table_has_a_launch_in_each_column(read):
    text = 'ID,0,1\nFunction Name,a,b\nDevice Name,NVIDIA H200,NVIDIA H200\nGrid Size,"2, 1, 1","4, 1, 1"\n'
    launches = read(text + "gpc__cycles_elapsed.max [cycle],10,20\n")
    assert [(x.kernel, x.grid[0], x.gpu.model, x.metrics["cycles"]) for x in launches] == [
        ("a", 2, "H200", 10),
        ("b", 4, "H200", 20),
    ]
    with pytest.raises(InputError, match=r"hw\.csv:5: 'fast' under 'cycles' is not a number"):
        read(text + "Cycles,10,fast\n")
    with pytest.raises(InputError, match=r"hw\.csv:5: 3 values for 2 launches"):
        read(text + "Cycles,1,000,20\n")


@pytest.mark.parametrize(
    ("unit", "value"),
    [("byte", "6,400,000"), ("Kbyte", "6,400.00"), ("Mbyte", "6.40"), ("GB", "0.0064"), ("KiB", "6250")],
)
def test_bytes_become_sectors(read, unit, value):
    names = "dram__bytes_read.sum", "dram__bytes_write.sum", "lts__t_bytes.sum"
    (launch,) = read(details(*((name, unit, value) for name in names), ("dram__sectors_write.sum", "sector", "7")))
    assert launch.metrics == pytest.approx(
        {"dram__sectors_read.sum": 200_000, "dram__sectors_write.sum": 7, "lts__t_sectors.sum": 200_000}
    )


def test_a_table_without_cycles_is_compared_and_what_is_left_out_is_named(correlate):
    table = details(
        ("dram__bytes_read.sum", "Mbyte", "6.40"),
        ("dram__bytes_write.sum", "byte", "64"),
        ("dram__bytes.sum", "Mbyte", "6.40"),
        ("pcie__read_bytes.sum", "byte", "512"),
    )
    done = correlate(table, 5800, options=["--metric", "dram__bytes_read.sum"])
    assert figures(done, "dram__sectors_read.sum") == ["1", "10.0%", "+10.0%"]
    assert figures(done, "dram__sectors.sum") == ["1", "50.0%", "+50.0%"]
    assert "too small in every launch: dram__sectors_write.sum" in done.stderr
    assert "not counted by the model: pcie__read_bytes.sum" in done.stderr
    assert "worst in gpu__time_duration.sum" in correlate(details(("Duration", "us", "3.10")), 5800).stdout


def test_a_summary_is_set_against_the_mean_of_as_many_launches(correlate):
    table = SUMMARY + summary(2, 1000, 3000, "2,000.00") + summary(1, 5000, 5000, 5000, process=42)
    assert figures(correlate(table, 1000, 3000, 5900), "cycles") == ["1", "10.0%", "+10.0%"]
    assert "scale: 3 measured, 1 simulated" in correlate(table, 1000, status=2).stderr


def test_a_summary_of_launches_that_are_alike_stands_for_any_of_them(correlate):
    assert figures(correlate(SUMMARY + summary(14, 1990, 2030, 2000), 2100), "cycles") == ["1", "5.0%", "+5.0%"]
    assert "14 measured, 1 simulated" in correlate(SUMMARY + summary(14, 1000, 3000, 2000), 2100, status=2).stderr


@pytest.mark.parametrize(
    ("table", "named"),
    [
        (details(("Elapsed Cycles", "cycle", "3100"), capability="7.5"), "CC 7.5, sm_75"),
        (details(("Elapsed Cycles", "cycle", "3100"), ("# SMs", "SM", "114")), "114 SMs"),
        ("ID,Function Name,Device Name,Cycles\n0,scale,NVIDIA H200,3100\n", "NVIDIA H200"),
        ("ID,Kernel Name,device__attribute_display_name,Cycles\n0,scale,NVIDIA GeForce RTX 4090,3100\n", "RTX 4090"),
        ("launch,cycles,kernel,cc\nhw/0,3100,scale,8\n", "CC 8.0"),
    ],
)
def test_a_table_from_another_gpu_gets_a_warning(correlate, table, named):
    warning = correlate(table, 3100).stderr
    assert "another GPU" in warning and named in warning and "H100" in warning


@pytest.mark.parametrize("name", ["NVIDIA H100 80GB HBM3", "NVIDIA H100-SXM5-80GB", ""])
def test_the_same_gpu_gets_none(name):
    assert gpu_warning(Gpu(name, 90), Gpu("H100", 90, 132)) == ""
    assert gpu_warning(Gpu(name, 90, 132), Gpu("my own")) == ""


def test_real_results_name_their_gpu_and_the_page_has_the_warning(warpglass, tmp_path):
    pytest.importorskip("plotly")
    simulate(warpglass, tmp_path / "sim.json", SAXPY, "--cold")
    table = "ID,Kernel Name,CC,Cycles\n0,saxpy,{},6000\n"
    assert warpglass("correlate", "/dev/stdin", tmp_path / "sim.json", input=table.format("9.0")).stderr == ""
    page = tmp_path / "page.html"
    warpglass("correlate", "/dev/stdin", tmp_path / "sim.json", "--html", page, input=table.format("8.6"))
    assert "(CC 8.6, sm_86) than the simulation (H100, CC 9.0, sm_90, 132 SMs)" in page.read_text()


def test_names_of_unpaired_kernels_cannot_drive_the_terminal(correlate):
    table = "ID,Kernel Name,Cycles\n0,scale,5\n1,a\x1bc\x07,5\n"
    assert "a?c?" in correlate(table, 5).stdout
    assert "c?r?lf: 0 measured" in correlate(table, 5, name="c\rr\nlf", status=2).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("NVR\0\1\2", "is a report of Nsight Compute"),
        (details(("Achieved Occupancy", "%", "41.20")), "holds no count that the model has"),
        ("Kernel Name,Metric Name,Metric Value\na,Duration,5\n", "without an ID or an Invocations column"),
    ],
)
def test_what_cannot_be_compared_says_why(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
