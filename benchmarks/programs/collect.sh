#!/usr/bin/env bash
# Captures and measures the programs on the GPU at hand. Needs ncu, PyTorch, torchvision, transformers, Triton, JAX and CuPy.
set -euo pipefail
out=${1:?usage: collect.sh FOLDER}
here=$(dirname "$0")
warpglass=${WARPGLASS_BUILD_DIR:-$here/../../build/release}/warpglass

mkdir -p "$out/captures"
python3 "$here/run.py" list tuning aside tilings | xargs -P "$(nproc)" -I NAME \
  "$warpglass" capture --lean --no-operators -o "$out/captures/NAME" --profiler-range -- python3 "$here/run.py" run NAME
measure() { python3 "$here/run.py" list "$1" | xargs python3 "$here/measure.py" --repeats "$2" "$out/$1"; }
measure aside 3
measure tilings 5
# A ratio has the noise of two readings.
what_ifs=({convnext_stage,gemma_prefill,image_decoder,unet_block,vision_transformer}{,@32,@64})
python3 "$here/measure.py" --repeats 3 "$out/tuning" "${what_ifs[@]}"
python3 "$here/run.py" list tuning | grep -vxFf <(printf '%s\n' "${what_ifs[@]}") |
  xargs python3 "$here/measure.py" --repeats 1 "$out/tuning"
