import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = (ROOT / "cmake/public_headers.txt").read_text().split()


def test_no_installed_header_needs_an_internal_one():
    needed = {name for header in PUBLIC for name in re.findall(r'#include "(.+)"', (ROOT / "src" / header).read_text())}
    assert "workload/workload.h" in needed
    assert needed - set(PUBLIC) == set()
