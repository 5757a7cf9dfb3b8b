#!/usr/bin/env bash
# Captures each workload on a Hopper GPU, then emulates and simulates it: check.sh WARPGLASS FOLDER [WORKLOAD...]
# Needs PyTorch, torchvision and nvcc. Fails if a launch is wrong or the model cannot finish one.
set -uo pipefail
here=$(dirname "$(realpath "$0")")
warpglass=${1:?the warpglass executable} folder=${2:?a folder for the captures}
shift 2
(($#)) || set -- gpt_training resnet_training llama_sampling compiled_block libraries assorted_arithmetic assorted_layers
mkdir -p "$folder"

check() {
  local name=$1 command=(python3 "$here/workloads.py" "$1") filters=() status=0
  [[ $name == compiled_block ]] && filters=(--profiler-range)
  if [[ $name == libraries ]]; then
    command=("$folder/libraries.out")
    nvcc -arch=sm_90a "$here/libraries.cu" -lcusparse -lcufft -o "${command[0]}" || return
  fi
  "$warpglass" capture -o "$folder/$name" --replace "${filters[@]}" -- "${command[@]}" &>"$folder/$name.capture.log" || status=1
  "$warpglass" emulate "$folder/$name" &>"$folder/$name.emulate.log" || status=1
  "$warpglass" sim "$folder/$name" --threads 2 &>"$folder/$name.sim.log" || status=1
  local verdicts
  verdicts=$(grep -oE ': (exact|close|order-dependent|wrong|failed)' "$folder/$name.emulate.log" | sort | uniq -c | tr -d : | xargs)
  echo "$name: $verdicts$( ((status)) && echo "; FAILED, see $folder/$name.*.log")"
  return $status
}

checks=()
for name in "$@"; do
  check "$name" &
  checks+=($!)
done
failed=0
for process in "${checks[@]}"; do wait "$process" || failed=1; done
exit $failed
