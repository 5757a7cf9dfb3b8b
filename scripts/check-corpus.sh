#!/usr/bin/env bash
# Checks a quick part of the corpus of real launches: exact output, and no more cycle error than we have reached.
# The corpus holds third parties' machine code, so it is not in the repository; without it this says that it was skipped.
set -euo pipefail
cd "$(dirname "$0")/.."

reference=${WARPGLASS_REFERENCE:-../shared}
most_mean_error=0.04
quick=(cuda_saxpy 'cuda_chase_*' cuda_spinlock cuda_ffma cuda_histogram cuda_bulk_copy cuda_async_pingpong torch_cumsum
  torch_softmax torch_layer_norm cublas_bf16_512 cublas_split_k cutlass_pingpong 'attention_flash_decode' triton_attention llama_layer)

if [[ ! -f $reference/tools/score.py ]]; then
  echo "check-corpus: skipped, since $reference has no corpus"
  exit 0
fi
results=$(mktemp)
trap 'rm -f "$results"' EXIT
score=(python3 "$reference/tools/score.py" build/release/warpglass --threads 2 --only "${quick[@]}")
"${score[@]}" --verify
"${score[@]}" --json "$results"
python3 -c '
import json, sys
error, most = json.load(open(sys.argv[1]))["summary"]["cycle_error"], float(sys.argv[2])
sys.exit(f"check-corpus: the mean cycle error grew to {error:.2%}, past {most:.2%}" if error > most else 0)
' "$results" "$most_mean_error"
