#!/usr/bin/env bash
# Captures and measures the programs on the GPU at hand. Needs ncu, PyTorch, torchvision, transformers, Triton, JAX and CuPy.
set -euo pipefail
out=${1:?usage: collect.sh FOLDER}
here=$(dirname "$0")
warpglass=${WARPGLASS_BUILD_DIR:-$here/../../build/release}/warpglass

mkdir -p "$out/captures"
python3 "$here/run.py" list tuning aside tilings | xargs -P "$(nproc)" -I NAME \
  "$warpglass" capture --lean --no-operators -o "$out/captures/NAME" --profiler-range -- python3 "$here/run.py" run NAME
for set in tuning aside tilings; do
  python3 "$here/run.py" list $set | xargs python3 "$here/measure.py" "$out/$set"
done
python3 "$here/measure.py" "$out/tuning" {convnext_stage,gemma_prefill,image_decoder,unet_block,vision_transformer}@{32,64}
