#!/usr/bin/env bash
# Times and captures the steps on the GPU at hand. Needs PyTorch and Triton.
set -euo pipefail
out=${1:?usage: collect.sh FOLDER}
here=$(dirname "$0")
warpglass=${WARPGLASS_BUILD_DIR:-$here/../../build/release}/warpglass

mkdir -p "$out"
steps=$(python3 "$here/run.py" list)
echo step,set,cold_ns >"$out/steps.csv"
# A process for each, since the later graphs of a process can be slower than its first.
for step in $steps; do python3 "$here/run.py" time "$step" >>"$out/steps.csv"; done
xargs -P "$(nproc)" -I STEP "$warpglass" capture -o "$out/STEP" --profiler-range -- python3 "$here/run.py" run STEP <<<"$steps"
