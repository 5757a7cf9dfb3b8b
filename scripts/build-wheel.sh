#!/usr/bin/env bash
# Builds the manylinux wheel, with the libraries that it needs inside. `make wheel` installs the tools and runs this.
#
#   scripts/build-wheel.sh [--quick] [FOLDER]     The default folder is build/dist.
#
# --quick is for tests: it leaves out the microbenchmarks, and does without CUDA's parts if there is no toolkit.
set -euo pipefail
is_whole=ON
[[ ${1:-} != --quick ]] || { is_whole=OFF && shift; }
folder=$(realpath -m "${1:-$(dirname "$0")/../build/dist}")
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH CCACHE_BASEDIR=${CCACHE_BASEDIR:-$PWD} CCACHE_DEPEND=1 PIP_DISABLE_PIP_VERSION_CHECK=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python -m pip wheel -q --no-deps -w "$scratch" -Cbuild-dir=build/wheel -Ccmake.define.WARPGLASS_WHOLE_WHEEL=$is_whole \
  -Ccmake.define.WARPGLASS_WHEEL_MICROBENCHMARKS=$is_whole .
rm -f "$folder"/warpglass-*.whl
auditwheel repair -w "$folder" "$scratch"/*.whl 2>"$scratch/log" || { cat "$scratch/log" >&2 && exit 1; }
echo "Wrote" "$folder"/warpglass-*.whl
