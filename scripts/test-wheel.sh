#!/usr/bin/env bash
# Tests what users install, outside the checkout: the wheel alone, the wheel with Triton and a CPU build of PyTorch, and
# `cmake --install`. Run it after `make test`, whose objects ccache then serves to the wheel.
#
#   scripts/test-wheel.sh [WHEEL | git+URL]     The default is to build this checkout.
#
# PyTorch comes from conda-forge if micromamba is there, and else from PyPI, whose build is far larger.
# WARPGLASS_TORCH_PYTHON names a Python that already has it.
set -euo pipefail
source=${1:-.}
[[ $source != *.whl ]] || source=$(realpath "$source")
cd "$(dirname "$0")/.."
checkout=$PWD
release=$checkout/build/release
python=$checkout/.venv/bin/python
[[ -x $python && -x $release/warpglass ]] || { echo "test-wheel.sh: run \`make test\` first" >&2 && exit 2; }

scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
unset PYTHONPATH WARPGLASS_BUILD_DIR WARPGLASS_PYTHON
export WARPGLASS_CACHE_DIR=$scratch/cache PIP_DISABLE_PIP_VERSION_CHECK=1

step() { echo "== ${SECONDS} s: $*"; }
retry() { "$@" || { sleep 5 && "$@"; }; }
pip_install() { retry "$python" -m pip --python "$scratch/$1/bin/python" install -q --no-compile "${@:2}"; }

make_torch_environment() {
  local base=${WARPGLASS_TORCH_PYTHON:-} version
  if [[ -z $base ]] && command -v micromamba >/dev/null; then
    version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    retry micromamba create -q -y --no-pyc -p "$scratch/conda" --override-channels -c conda-forge \
      "python=$version" "pytorch=2.13=cpu*" "fmt"
    base=$scratch/conda/bin/python
  fi
  "${base:-$python}" -m venv --without-pip ${base:+--system-site-packages} "$scratch/torch"
  [[ -n $base ]] || pip_install torch torch
  pip_install torch pytest pandas "triton==3.9.*"
}

# Each test must run: with this variable, one that lacks a part or a tool fails instead of skipping.
run_tests() {
  local environment=$scratch/$1 files=("${@:2}")
  WARPGLASS_TESTS_MUST_RUN=1 WARPGLASS_BUILD_DIR=$environment/bin "$environment/bin/python" -m pytest -q \
    -p no:cacheprovider -o pythonpath="$checkout/tests" "${files[@]/#/$checkout/tests/python/}"
}

make_torch_environment >"$scratch/torch.log" 2>&1 &
downloads=$!

step "building the wheel"
# The same compiler, and a build folder at the same depth, give ccache the same commands.
if [[ $source != . ]]; then
  "$python" -m pip wheel -q --no-deps -w "$scratch" "$source"
else
  CXX=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$release/CMakeCache.txt") scripts/build-wheel.sh --quick "$scratch"
fi
wheel=$(echo "$scratch"/warpglass-*.whl)
cd "$scratch"

step "the wheel in a clean environment"
"$python" -m venv --without-pip clean
if command -v nvcc >/dev/null; then extra=""; else extra="[cuda]"; fi
pip_install clean "$wheel$extra"
clean/bin/warpglass demo --report report.html
clean/bin/warpglass plot "$checkout/tests/data/stored/profile-1" -o profile.png >/dev/null
clean/bin/python "$checkout/examples/no_gpu/vector_add.py"
clean/bin/python "$checkout/tests/installed/check_wheel.py" "$release"

step "cmake --install and find_package"
cmake --install "$release" --prefix prefix >/dev/null
cmake -S "$checkout/tests/installed/consumer" -B consumer -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build consumer
consumer/consumer "$checkout/tests/data/launches/saxpy_small"
consumer/model_parts
WARPGLASS_PYTHON=$python prefix/bin/warpglass correlate --help >/dev/null

step "waiting for PyTorch and Triton"
wait "$downloads" || { cat torch.log && exit 1; }
pip_install torch "$wheel$extra"

step "the API, Triton, the profiler and the layer hooks"
run_tests torch test_api_simulate.py test_api_launch.py test_api_triton.py test_kineto.py test_torch_hook.py

step "the examples of policies"
run_tests torch test_policy_examples.py

step "unchanged CUDA and Triton programs"
run_tests torch test_run_triton.py
if command -v nvcc >/dev/null; then run_tests torch test_run_cuda.py::test_the_example_prints_its_result_and_then_the_summary; fi
step "all passed"
