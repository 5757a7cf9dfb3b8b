#!/usr/bin/env bash
# Captures and measures the validation suite on the GPU at hand. Needs PyTorch, Triton, ncu and the target `validation`.
set -euo pipefail
out=${1:?usage: collect.sh FOLDER}
here=$(dirname "$0")
build=${WARPGLASS_BUILD_DIR:-$here/../../build/release}

collect() {
  local name=$1
  shift
  "$build/warpglass" capture -o "$name" --profiler-range -- "$@" || [[ $? == 1 ]]
  "$build/warpglass" measure -o "$name.csv" --profiler-range -- "$@"
}

for set in tuning aside; do
  mkdir -p "$out/$set"
  collect "$out/$set/cuda" "$build/warpglass-validation" $set
  collect "$out/$set/python" python3 "$here/run_python_set.py" $set
done

mkdir -p "$out/layer"
for phase in prefill decode; do
  collect "$out/layer/$phase" python3 "$here/layer.py" $phase
done
python3 "$here/layer.py" time >"$out/layer/times.json"
