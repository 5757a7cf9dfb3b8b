"""Building, loading and refusing plugins, and where their parameters and counters appear."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from api_support import ROOT
from pages import rows_of
from studies import CAPTURE, LAUNCHES, SAXPY, simulate, table

SRRIP = ROOT / "examples/policies/srrip.cpp"
IN_L2 = "--set", "l2.replacement=srrip"
# In the place of BODY, the members of an observer.
OBSERVER = """
#include <stdexcept>
#include "plugin/policies.h"
using namespace warpglass::policy;
struct Watch : Observer {
  using Observer::Observer;
  BODY
};
const bool registered = register_policy<Watch>("NAME");
"""


def observer(body, name="watch"):
    return OBSERVER.replace("BODY", body).replace("NAME", name)


def counting(step):
    counter = 'Counter seen{this, "seen", "instructions", "<b>issued</b>"};'
    return observer(f"{counter} void issued(const Instruction&, uint64_t) override {{ seen += {step}; }}")


@pytest.fixture(scope="module")
def srrip(build_folder, tmp_path_factory):
    built = tmp_path_factory.mktemp("plugin") / "srrip.so"
    subprocess.run([build_folder / "warpglass", "plugin", SRRIP, "-o", built], check=True)
    return built


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_parameters_and_counters_appear_everywhere(warpglass, srrip, tmp_path):
    assert re.search(r"l1\.srrip\.bits +2 +bits .*l2\.srrip\.bits", warpglass("config", "--plugin", srrip).stdout, re.S)
    assert "l2.srrip.reuses" in warpglass("config", "--plugin", srrip, *IN_L2, "--counters").stdout
    (tmp_path / "gpu.yaml").write_text("l2: {replacement: srrip, srrip: {bits: 3}}\n")
    options = "--plugin", srrip, "--gpu", "gpu.yaml"
    (tmp_path / "whole.yaml").write_text(whole := warpglass("config", *options, "--yaml").stdout)
    assert warpglass("config", "--plugin", srrip, "--gpu", "whole.yaml", "--yaml").stdout == whole

    done = warpglass("sim", CAPTURE, *options, "--sample-interval=500", "--json", "r.json", "--report", "r.html")
    run = json.loads((tmp_path / "r.json").read_text())
    assert run["parameters"]["l2.srrip.bits"] == "3"
    assert run["policies"]["l2.replacement"]["plugin"] == "srrip.so"
    for kernel in run["kernels"]:
        assert sum(kernel["samples"]["counters"]["l2.srrip.reuses"]) == kernel["counters"]["l2.srrip.reuses"]
    total = sum(node["counters"]["l2.srrip.reuses"] for node in run["kernels"] + run["transfers"])
    assert total > 0
    assert f"{total:,}  l2.srrip.reuses" in done.stdout
    page = (tmp_path / "r.html").read_text()
    assert "l2.replacement=srrip from srrip.so, l2.srrip.bits=3" in page
    assert ["l2.srrip.reuses", f"{total:,}", "accesses that found their line"] in rows_of(page, "Policies")


def test_a_plugin_that_nothing_chooses_changes_nothing_and_says_so(warpglass, srrip):
    plain, loaded = (warpglass("sim", SAXPY, *options).stdout for options in ((), ("--plugin", srrip)))
    hint = "srrip.so is loaded, but takes no part without --set l1.replacement=srrip or --set l2.replacement=srrip"
    assert loaded == f"{plain}\n{hint}\n"


def test_a_setting_without_its_plugin_or_out_of_range_is_refused(warpglass, srrip):
    assert "--plugin" in warpglass("sim", SAXPY, *IN_L2, status=2).stderr
    assert "--plugin" in warpglass("sim", SAXPY, "--set=l2.srrip.bits=3", status=2).stderr
    wrong_kind = warpglass("sim", SAXPY, "--plugin", srrip, "--set=l2.prefetcher=srrip", status=2)
    assert "that is a policy for l1.replacement" in wrong_kind.stderr
    assert "l2.srrip.bits" in warpglass("sim", SAXPY, "--plugin", srrip, "--set=l2.srrip.bits=9", status=2).stderr


def test_a_plugin_of_another_version_or_a_damaged_one_is_refused(warpglass, srrip, tmp_path):
    content = srrip.read_bytes()
    older = re.sub(rb"Warpglass \S+ (?=\(interface)", b"Warpglass 0.0.9 ", content)
    cases = {
        "old.so": (older, "was built for Warpglass 0.0.9"),
        "cut.so": (content[:5000], "is cut short"),
        "empty.so": (b"", "is cut short"),
        "notes.txt": (b"an idea", "is no plugin"),
        "typo.cpp": (b"int broken(", "typo.cpp:1"),
        "nothing.cpp": (b"", "has no call of register_policy"),
    }
    for name, (data, complaint) in cases.items():
        (tmp_path / name).write_bytes(data)
        assert complaint in warpglass("sim", SAXPY, "--plugin", name, status=2).stderr
    assert "missing.so" in warpglass("sim", SAXPY, "--plugin", "missing.so", status=2).stderr
    assert "$CXX" in warpglass("plugin", SRRIP, status=2, env={"CXX": "no-such-compiler"}).stderr
    shutil.copy(SRRIP, "own.cpp")
    warpglass("plugin", "own.cpp", "-o", "own.cpp", status=2)
    warpglass("sim", SAXPY, "--plugin", "own.cpp", "--json", "own.cpp", status=2)
    assert (tmp_path / "own.cpp").read_text() == SRRIP.read_text()


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (observer("", "none"), "bad.cpp has a policy 'none', which is a built-in name"),
        (observer('Param<int> p{this, "p", -1, "", ""};'), "'watch' of bad.cpp: the default of 'p', -1, is outside"),
        (observer('Counter c{this, "a.b", "", ""};'), "the policy 'watch' of bad.cpp: the name 'a.b' must be"),
        (
            observer('void accessed(const Access&) override { throw std::runtime_error("no"); }'),
            "the policy chip.observer=watch (bad.cpp) threw: no",
        ),
    ],
)
def test_a_bad_policy_ends_the_run_under_its_name(warpglass, tmp_path, source, complaint):
    (tmp_path / "bad.cpp").write_text(source)
    done = warpglass("sim", CAPTURE, "--plugin", "bad.cpp", "--set=chip.observer=watch", status=2)
    assert done.stderr.count(complaint) == 1


def test_stateless_policies_in_the_form_of_version_0_1_are_plugins_too(warpglass, tmp_path):
    def cycles(*options):
        return simulate(warpglass, tmp_path / "r.json", LAUNCHES / "l2_reread", "--set=l2.size=2", *options)["total"]

    own = {
        "sm.warp_scheduler": "round_robin",
        "l2.replacement": "fifo",
        "l2.hash": "modulo",
        "dram.scheduler": "in_order",
    }
    sources = [(ROOT / f"src/model/policies/{name}.cpp").read_text() for name in own.values()]
    sources = [text.replace(f'"{name}"', f'"my_{name}"') for name, text in zip(own.values(), sources, strict=True)]
    sources.append((ROOT / "tests/data/sources/two_level.cpp").read_text())
    sources.append(
        'const bool bad = register_policy("bad", warpglass::WarpScheduler{false, [](auto...) { return 99; }});'
    )
    (tmp_path / "old.cpp").write_text("\n".join(sources))
    warpglass("plugin", "old.cpp")
    built_in = cycles(*(f"--set={key}={name}" for key, name in own.items()))
    assert cycles("--plugin=old.so", *(f"--set={key}=my_{name}" for key, name in own.items())) == built_in
    assert built_in != cycles() != cycles("--plugin=old.so", "--set=sm.warp_scheduler=two_level")
    refusal = warpglass("sim", LAUNCHES / "ffma", "--plugin=old.so", "--set=sm.warp_scheduler=bad", status=2).stderr
    assert "the policy sm.warp_scheduler=bad (old.so) picked slot 99" in refusal


def test_a_sweep_plots_a_policys_counters(warpglass, srrip, tmp_path):
    grid = "grid:\n- l2.replacement: [lru]\n- {l2.replacement: [srrip], l2: {srrip: {bits: [1, 2, 3]}}}\n"
    (tmp_path / "s.yaml").write_text(f"inputs: [{SAXPY}]\n{grid}")
    assert "--plugin" in warpglass("sweep", "s.yaml", status=2).stderr
    warpglass("sweep", "s.yaml", "--plugin", srrip)
    rows = table(tmp_path / "s.sweep/results.csv")
    assert [(row["l2.srrip.bits"], bool(row["l2.srrip.reuses"])) for row in rows] == [
        ("2", False),
        *((bits, True) for bits in "123"),
    ]
    assert "l2.srrip.reuses against l2.srrip.bits" in (tmp_path / "s.sweep/plots.html").read_text()
    assert table(tmp_path / "s.sweep/totals.csv")[1]["l2.srrip.reuses"] == rows[1]["l2.srrip.reuses"]
    (tmp_path / "s.yaml").write_text(f"inputs: [{SAXPY}]\ngrid: {{l2.srrip.bits: [1]}}")
    assert "l2.srrip.bits has no effect" in warpglass("sweep", "s.yaml", "--plugin", srrip).stderr


def test_a_sweep_runs_again_when_its_plugin_or_a_header_of_that_changes(warpglass, tmp_path):
    def seen():
        (row,) = table(tmp_path / "s.sweep/results.csv")
        return int(row["chip.watch.seen"]) / int(row["warp_instructions"])

    (tmp_path / "s.yaml").write_text(f"inputs: [{SAXPY}]\nplugins: [watch.cpp]\nset: {{chip.observer: watch}}\n")
    assert "s.yaml:2" in warpglass("sweep", "s.yaml", status=2).stderr
    (tmp_path / "step.h").write_text("#define STEP 1")
    (tmp_path / "watch.cpp").write_text('#include "step.h"' + counting("STEP"))
    warpglass("sweep", "s.yaml")
    assert seen() == 1
    assert "1 already done" in warpglass("sweep", "s.yaml").stderr
    (tmp_path / "step.h").write_text("#define STEP 2")
    assert "the plugin watch.cpp changed for 1" in warpglass("sweep", "s.yaml").stderr
    assert seen() == 2
    (tmp_path / "watch.cpp").write_text(counting(3))
    assert "the plugin watch.cpp changed" in warpglass("status", "s.sweep").stdout
    warpglass("report", next(tmp_path.glob("s.sweep/results/*/*.json")), "-o", "r.html")
    assert "&lt;b&gt;issued" in (tmp_path / "r.html").read_text()


def test_sensitivity_varies_a_policys_parameter(warpglass, srrip):
    warpglass("sensitivity", SAXPY, "--plugin", srrip, *IN_L2, "--parameters", "*.srrip.*", "--json=r.json")
    ranking = json.loads(Path("r.json").read_text())
    assert [entry["parameter"] for entry in ranking["parameters"]] == ["l2.srrip.bits"]
    assert ranking["not_ranked"] == {"l1.srrip.bits": "no parameter chooses its policy"}


def test_a_governor_object_takes_the_place_of_the_power_limit(warpglass, tmp_path):
    (tmp_path / "slow.cpp").write_text(
        observer(
            "double clock(const Load&) override { return 1200; } double interval_ns() const override { return 0; }"
        ).replace("Observer", "Governor")
    )
    options = LAUNCHES / "ffma", "--sustained", "--set=chip.power_limit=100"
    slow = simulate(warpglass, tmp_path / "r.json", *options, "--plugin=slow.cpp", "--set=chip.governor=watch")
    fixed = simulate(warpglass, tmp_path / "r.json", options[0], "--sustained", "--set=chip.sm_clock=1200")
    assert slow["total"]["time_ns"] == pytest.approx(fixed["total"]["time_ns"], rel=0.05)
    assert slow["total"]["energy"]["fp32"] == pytest.approx(fixed["total"]["energy"]["fp32"], rel=0.05)
    assert any("governor policy" in note for note in slow["notes"])


def test_the_manuals_sweep_and_stateless_policy_work_as_written(warpglass, tmp_path):
    (stateless,) = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/policies.md").read_text(), re.S)
    (tmp_path / "lowest.cpp").write_text(stateless)
    (prefetcher,) = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/tutorial-hardware.md").read_text(), re.S)
    assert prefetcher in (ROOT / "examples/tutorials/next_lines.cpp").read_text()
    warpglass("sweep", ROOT / "examples/tutorials/next_lines.yaml", "-o", "next_lines.sweep")
    rows = table(tmp_path / "next_lines.sweep/totals.csv")
    times = {(row["input"], row["l1.next_lines.degree"]): float(row["time_ns"]) for row in rows}
    assert times["histogram", "16"] < times["histogram", "0"]
    assert times["saxpy", "16"] > times["saxpy", "0"]
    assert "--set sm.warp_scheduler=lowest" in warpglass("plugin", "lowest.cpp").stdout
