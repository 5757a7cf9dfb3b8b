#!/usr/bin/env bash
# Checks formatting, clang-tidy, ruff and mypy. An argument limits clang-tidy to the targets whose path matches it.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.cpp' '*.h' '*.c' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
.venv/bin/ruff check -q .
.venv/bin/ruff format -q --check .
.venv/bin/mypy

cmake --preset lint >/dev/null
cmake --build build/lint --target generated_sources >/dev/null
.venv/bin/python -c '
import json, sys
files = {entry["file"] for entry in json.load(open("build/lint/compile_commands.json"))}
print("\n".join(sorted(f for f in files if sys.argv[1] in f and not f.endswith((".cu", ".pb.cc")))))
' "${1:-}" | xargs -d '\n' -r -n 1 -P "$(nproc)" clang-tidy --quiet -p build/lint --config-file .clang-tidy \
  --extra-arg=-Wno-unknown-warning-option
echo "lint: clean"
