#!/usr/bin/env bash
# Simulates one set that collect.sh made, and compares it with the hardware. Needs no GPU.
set -euo pipefail
usage="usage: score.sh FOLDER/{tuning,aside,layer} [GPU]"
set=${1:?$usage}
gpu=${2:-h100}
warpglass=${WARPGLASS_BUILD_DIR:-$(dirname "$0")/../../build/release}/warpglass
results=$set/results
mkdir -p "$results"

# A kernel that fails is reported by `correlate`, and does not stop the rest.
simulate() { "$warpglass" sim --gpu "$gpu" "$@" >/dev/null || [[ $? == 1 ]]; }

if compgen -G "$set/*.csv" >/dev/null; then
  for table in "$set"/*.csv; do
    simulate "${table%.csv}" --cold --json "$results/$(basename "$table" .csv).json"
  done
  "$warpglass" correlate "$set"/*.csv "$results"/*.json --html "$results/scatter.html"
elif [[ ! -f $set/times.json ]]; then
  echo "$set holds no measurements; collect.sh makes them" >&2
  exit 2
fi

if [[ -f $set/times.json ]]; then
  mkdir -p "$results/warm"
  for phase in prefill decode; do
    simulate "$set/$phase" --json "$results/warm/$phase.json"
  done
  python3 - "$set/times.json" "$results/warm" <<'PYTHON'
import json, sys

print("\nback to back, with no profiler")
for phase, measured in json.load(open(sys.argv[1]))["time_ns"].items():
    run = json.load(open(f"{sys.argv[2]}/{phase}.json"))
    # A layer among others has a gap before its first kernel too.
    simulated = run["total"]["time_ns"] + float(run["parameters"]["launch.gap"])
    print(f"{phase:8} measured {measured:9,.0f} ns  simulated {simulated:9,.0f} ns  {simulated / measured - 1:+.1%}")
PYTHON
fi
