import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIST = ROOT / "cmake/public_headers.txt"


def test_exactly_the_listed_headers_are_installed_and_they_need_no_other(tmp_path):
    variables = {"SOURCES": ROOT / "src", "LIST": LIST, "STAGE": tmp_path}
    definitions = [f"-D{name}={value}" for name, value in variables.items()]
    subprocess.run(["cmake", *definitions, "-P", ROOT / "cmake/StageHeaders.cmake"], check=True)
    staged = {str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert staged.keys() == set(LIST.read_text().split())
    needed = {name for text in staged.values() for name in re.findall(r'#include "(.+)"', text)}
    assert "model/sm/warp_set.h" in needed
    assert needed <= staged.keys()


def test_only_the_models_tables_and_types_are_pasted_into_installed_headers():
    public = set(LIST.read_text().split())

    def name_of(path):
        return re.sub(r"model/sm/\w+/", "model/sm/", str(path)).replace("spin_wait_monitor", "store_board")

    headers = [path for path in (ROOT / "src").rglob("*.*") if name_of(path.relative_to(ROOT / "src")) in public]
    needed = {name_of(name) for path in headers for name in re.findall(r'#include "(.+)"', path.read_text())}
    assert needed - public == {"base/distinct.h", "gpu/pipes.def", "model/sm/pipe_table.h"}
