"""Reports of many launches, and of results with advice and counts of accesses."""

import json
import os
import re

import pytest
from pages import microseconds, rows_of, tables_of
from studies import CAPTURE, HOSTILE
from warpglass.kernel_names import name_with_functor
from warpglass.report.run_page import MOST_SECTIONS, run_page
from warpglass.results import run_of

STORED = json.loads(CAPTURE.with_name("results-1.json").read_text())
(KERNEL,) = STORED["kernels"]


def page_of(changes, **others):
    """Of the stored launch, once for each of the changes."""
    kernels = [KERNEL | {"index": index} | change for index, change in enumerate(changes)]
    return run_page(run_of(STORED | {"kernels": kernels} | others), "run")


def sections(page):
    return [int(index) for index in re.findall(r'<section id="k(\d+)"', page)]


def test_launches_that_are_alike_share_a_section_and_add_no_size():
    few, many = page_of([{}] * 100), page_of([{}] * 2000)
    assert sections(many) == [0] and "2,000 launches of" in many and len(many) < 1.5 * len(few)


def test_another_grid_or_other_work_makes_another_kernel():
    work = KERNEL["warp_instructions"]
    changes = [{}, {"warp_instructions": work + 9}, {"warp_instructions": 3 * work}, {"grid": [7, 2, 1]}]
    page = page_of([change | {"time_ns": 1000 * (at + 1) ** 2} for at, change in enumerate(changes)])
    assert sections(page) == [3, 2, 0]
    assert [(row[1], row[3], row[5]) for row in rows_of(page, "Time by distinct kernel")] == [
        ("7×2", "1", "16.00 µs"),
        (str(KERNEL["grid"][0]), "1", "9.00 µs"),
        (str(KERNEL["grid"][0]), "2", "5.00 µs"),
    ]


def test_the_section_is_of_a_typical_launch_that_was_simulated():
    times = [{"time_ns": 9000}, {"time_ns": 3000}, {"time_ns": 4500, "reused_from": 1}, {"time_ns": 1500}]
    assert sections(page_of(times)) == [1]


def test_kernels_beyond_the_sections_are_counted_and_no_link_is_dead():
    page = page_of([{"name": f"k{at}", "time_ns": 1000 + at} for at in range(MOST_SECTIONS + 2)])
    assert len(sections(page)) == MOST_SECTIONS and "2 shorter kernels, of 2.00 µs together" in page
    assert set(re.findall('href="#(k.*?)"', page)) <= set(re.findall('id="(.*?)"', page))


def test_many_layers_are_folded_by_their_numbers():
    tags = {f"layers.{at}.{part}": {"time_ns": 1000, "kernels": 1} for at in range(30) for part in ("mlp", "fc1")}
    rows = rows_of(page_of([{"tag": tag} for tag in tags], tags=tags), "Time by layer")
    assert [(row[0], row[1], row[4]) for row in rows] == [(f"layers.*.{x}", "30", "30.00 µs") for x in ("mlp", "fc1")]


@pytest.mark.parametrize(
    ("mangled", "name"),
    [
        (
            "_ZN2at6native29vectorized_elementwise_kernelILi8ENS0_15CUDAFunctor_addIN3c104HalfEEESt5arrayIPcLm3EE"
            "EEviT0_T1_",
            "vectorized_elementwise_kernel<CUDAFunctor_add>",
        ),
        (
            "_ZN2at6native29vectorized_elementwise_kernelILi8EZZZNS0_62_GLOBAL__N__7d4ed096_23_ActivationSiluKern"
            "el_cu_751192d7_1559511silu_kernelERNS_18TensorIteratorBaseEENKUlvE_clEvENKUlvE4_clEvEUlN3c108BFloat1"
            "6EE_St5arrayIPcLm2EEEEviT0_T1_",
            "vectorized_elementwise_kernel<silu_kernel>",
        ),
        (
            "_ZN2at6native18elementwise_kernelILi128ELi2EZNS0_22gpu_kernel_impl_nocastINS0_13BUnaryFunctorIfffNS0"
            "_15binary_internal10MulFunctorIfEEEEEEvRNS_18TensorIteratorBaseERKT_EUliE_EEviT1_",
            "elementwise_kernel<MulFunctor>",
        ),
        (
            "_ZN2at6native13reduce_kernelILi512ELi1ENS0_8ReduceOpIfNS0_7MeanOpsIffffEEjfLi4ELi4EEEEEvT1_",
            "reduce_kernel<MeanOps>",
        ),
        ("_Z5scaleIfEvPT_", "scale"),
    ],
)
def test_a_generic_kernel_is_named_with_its_functor(mangled, name):
    assert name_with_functor(mangled) == name


def with_source(tmp_path, **columns):
    """The first instruction is on line 1, and the others on line 2."""
    (file := tmp_path / "k.cu").write_text("a = in[32 * i];\nb = a < tile[i][0];\n")
    count = len(KERNEL["code"]["offset"])
    padded = {name: values + [0] * (count - len(values)) for name, values in columns.items()}
    return KERNEL["code"] | {"files": [str(file)], "file": [0] * count, "line": [1] + [2] * (count - 1)} | padded


def advice(cause, time_ns, file=None, line=None):
    return {"cause": cause, "title": cause, "file": file, "line": line, "remedy": HOSTILE, "time_ns": time_ns}


def test_advice_leads_its_section_and_links_to_its_line(tmp_path):
    code = with_source(tmp_path)
    entries = [advice("conflicts", 500, code["files"][0], 2), advice("elsewhere", 800, "gone.cu", 9)]
    page = page_of([{"code": code, "time_ns": 1000, "advice": entries, "near_limit": HOSTILE}])
    assert page.index("What to change") < page.index('"verdict"') and "<img" not in page
    assert "0.50 µs without it, 2.00× as fast" in page and "gone.cu:9" in page
    (target,) = re.findall(r'href="#([^"]*)">k.cu:2  b = a &lt; tile', page)
    assert f'id="{target}">k.cu:2' in page


def test_advice_names_an_instruction_and_says_what_was_estimated_or_not_examined():
    entry = advice("latency", 500) | {"offset": KERNEL["code"]["offset"][1], "timed": False}
    page = page_of([{"advice": [entry]}, {"name": "short", "advice": [], "examined": False}])
    assert f'href="#k0-10">0010  {KERNEL["code"]["text"][1]}<' in page and 'id="k0-10"' in page
    assert "an estimated 0.50 µs without it" in page
    assert "did not examine" in page and "No cause" not in page


def test_advice_is_ranked_by_its_gain_for_the_whole_run():
    once = {"name": "once", "time_ns": 10000, "advice": [advice("large", 5000)]}
    often = [{"time_ns": 2000, "advice": [advice("small", 1800)]}, *[{"time_ns": 2000}] * 39]
    page = page_of([once, *often], total={"time_ns": 100000}, advice=[advice("gaps", 94000)])
    assert [(row[0], row[2], row[3]) for row in rows_of(page, "What to change, by its gain for the run")] == [
        ("small", "40", microseconds(8000)),
        ("gaps", "", microseconds(6000)),
        ("large", "1", microseconds(5000)),
    ]


def test_accesses_are_given_by_line_and_by_instruction(tmp_path):
    code = with_source(
        tmp_path,
        requests=[10, 4, 4],
        sectors=[320],
        excess_sectors=[280],
        l1_hit_sectors=[80],
        wavefronts=[0, 4, 12],
        conflicts=[0, 0, 8],
        threads=[8 * KERNEL["code"]["executions"][0]],
    )
    code["text"] = ["@P0 LDG.E R0, [R2]", *code["text"][1:]]
    page = page_of([{"code": code}])
    by_line, by_instruction = tables_of(page, "Memory accesses")
    assert [row[1:] for row in by_line] == [
        ["10", "32", "280 (88%)", "25%", "", ""],
        ["8", "", "", "", "16", "8 (50%)"],
    ]
    assert [(row[0], row[-1]) for row in by_instruction] == [("0000", ""), ("0020", "8 (67%)"), ("0010", "0")]
    assert rows_of(page, "Source lines")[0][2] == "8"
    assert next(row for row in tables_of(page, "Instructions")[-1] if row[0] == "0000")[3] == "8"


def test_a_store_has_no_hit_rate_in_l1(tmp_path):
    code = with_source(tmp_path, requests=[0, 1, 1], sectors=[0, 4, 4], l1_hit_sectors=[0, 2])
    code["text"] = ["NOP", "LDG.E R0, [R2]", "STG.E [R2], R0", *code["text"][3:]]
    by_line, by_instruction = tables_of(page_of([{"code": code}]), "Memory accesses")
    assert [row[-1] for row in by_line + by_instruction] == ["50%", "50%", ""]


def test_a_page_shows_the_source_as_it_is_now(tmp_path):
    code = with_source(tmp_path)
    assert "in[32 * i]" in page_of([{"code": code}])
    (tmp_path / "k.cu").write_text("a = in[i];\n")
    os.utime(tmp_path / "k.cu", (1, 1))
    assert "a = in[i];" in page_of([{"code": code}])
