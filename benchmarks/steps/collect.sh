#!/usr/bin/env bash
# Times and captures the steps on the GPU at hand. Needs PyTorch and Triton.
set -euo pipefail
out=${1:?usage: collect.sh FOLDER}
here=$(dirname "$0")
warpglass=${WARPGLASS_BUILD_DIR:-$here/../../build/release}/warpglass

mkdir -p "$out"
python3 "$here/run.py" time >"$out/steps.csv"
tail -n +2 "$out/steps.csv" | cut -d, -f1 |
  xargs -P "$(nproc)" -I STEP "$warpglass" capture -o "$out/STEP" --profiler-range -- python3 "$here/run.py" STEP
