"""Loads each kind of page in headless Chromium, which can resolve no host, and measures what it lays out."""

import html
import json
import re
import shutil
import subprocess

import pytest
from studies import HOSTILE, LAUNCHES, SAXPY, copy_launch, simulate

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--allow-file-access-from-files",
]
INSPECTOR = """<script>
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")]
  .map(({contentDocument: page, contentWindow: view}) => {
    const all = selector => [...page.querySelectorAll(selector)];
    const inside = (shape, frame) => shape.width > 0 && shape.left >= frame.left && shape.right <= frame.right + 1 &&
                                     shape.top >= frame.top && shape.bottom <= frame.bottom + 1;
    return {
      title: page.title,
      foreign: all("img, script, link, iframe").length + view.performance.getEntriesByType("resource").length,
      overflows: page.documentElement.scrollWidth > view.innerWidth,
      sections: all("section").length,
      dead_links: all("a[href]:not([href='#top'])").filter(a => !page.getElementById(a.hash.slice(1))).length,
      shapes: all("#k0 circle, #k0 .activity path")
        .map(shape => inside(shape.getBoundingClientRect(), shape.closest("svg").getBoundingClientRect())),
      outside: all("#k0 svg :is(text, rect), .plot :is(text, circle), .schedule path, .power path")
        .filter(shape => !inside(shape.getBoundingClientRect(), shape.closest("svg").getBoundingClientRect())).length,
      spilt: all("#k0 .unit text")
        .filter(x => !inside(x.getBoundingClientRect(), x.parentNode.firstChild.getBoundingClientRect())).length,
      crosses: all(".plot .failed").length,
      bars: all(".bar i").slice(0, 50).filter(piece => piece.getBoundingClientRect().width > 1).length,
    };
  }))</script><body>"""


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed; `scripts/setup.sh browser` installs it")
def test_pages_lay_out_offline_and_names_stay_text(warpglass, tmp_path):
    launch = copy_launch(tmp_path / "gemm", LAUNCHES / "triton_gemm_tma", kernel=HOSTILE, tag=HOSTILE)
    results = simulate(warpglass, tmp_path / "gemm.json", launch, "--advise", "--report", tmp_path / "gemm.html")
    small = simulate(warpglass, tmp_path / "small.json", LAUNCHES / "saxpy_small", "--detail")["kernels"][0]
    results["kernels"] += [
        small | {"index": index, "tag": f"layer {index // 20}", "start_ns": 1e4 * index, "grid": [index % 100, 1, 1]}
        for index in range(1, 500)
    ]
    (tmp_path / "long.json").write_text(json.dumps(results))
    warpglass("report", tmp_path / "long.json")
    warpglass("sim", launch, "--gpu", "h200", "--json", tmp_path / "h200.json")
    warpglass("compare", tmp_path / "gemm.json", tmp_path / "h200.json", "--html", tmp_path / "compare.html")

    study = {"inputs": {HOSTILE.replace("\x1b", ""): str(SAXPY)}, "grid": {"sm.registers": [1024, 32768, 65536]}}
    (tmp_path / "s.yaml").write_text(json.dumps(study))
    warpglass("sweep", tmp_path / "s.yaml", status=1)
    warpglass("sensitivity", SAXPY, "--parameters", "dram.latency,sm.warps", "--html", tmp_path / "ranking.html")

    names = "gemm", "long", "compare", "s.sweep/plots", "ranking"
    frames = "".join(f'<iframe src="{name}.html" width=1280 height=900></iframe>' for name in names)
    (tmp_path / "inspector.html").write_text(INSPECTOR + frames)
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={tmp_path}/profile", "--dump-dom", tmp_path / "inspector.html"]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
    pages = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom)[1]))

    assert [(page["title"], page["sections"]) for page in pages] == [
        ("gemm", 1),
        ("long", 60),
        ("B against A", 0),
        ("s", 1),
        ("What the time of saxpy_small depends on", 0),
    ]
    for page in pages:
        assert (page["foreign"], page["overflows"], page["dead_links"]) == (0, False, 0) and page["bars"] > 0
        assert (page["outside"], page["spilt"]) == (0, 0)
    assert pages[3]["crosses"] > 0
    assert pages[0]["shapes"] == [True] * 9
