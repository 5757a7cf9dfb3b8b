#!/usr/bin/env bash
# Runs a command with torch_hook importable and the capture library loaded, switched off until a hooked layer runs.
# The capture goes to $TRACES_FOLDER/traces, or ./traces.
set -euo pipefail

if (($# == 0)); then
  echo "Usage: $0 COMMAND [ARGUMENTS...]" >&2
  exit 1
fi

root=$(dirname "$(dirname "$(realpath "$0")")")
library=$(realpath -m "${WARPGLASS_BUILD_DIR:-$root/build/release}")/libwarpglass-capture.so
if [[ ! -f $library ]]; then
  echo "run.sh: $library is missing; run \`make build\` on a machine with the CUDA toolkit" >&2
  exit 2
fi

export PYTHONPATH=$root/python${PYTHONPATH:+:$PYTHONPATH}
# The library seeks nvdisasm among this interpreter's packages, where the set-up puts it.
[[ ! -x $root/.venv/bin/python ]] || export WARPGLASS_PYTHON=${WARPGLASS_PYTHON:-$root/.venv/bin/python}
export CUDA_INJECTION64_PATH=$library NVTX_INJECTION64_PATH=$library
export NVBIT_INSTRUMENTATION_ENABLED=${NVBIT_INSTRUMENTATION_ENABLED:-0}
# For scripts that read them. Warpglass records a wait, not its spinning, and needs none of these.
export ENABLE_SPINLOCK_FAST_FORWARD=1 SPINLOCK_ITER_TO_KEEP=5 SPINLOCK_HANDLING_MODE=2 ALLOW_REG_VAL_TRACING=1
# vLLM's engine stays in this process, and may pass a pickled function to its workers.
export VLLM_ENABLE_V1_MULTIPROCESSING=0 VLLM_ALLOW_INSECURE_SERIALIZATION=1
exec "$@"
