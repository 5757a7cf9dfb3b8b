#!/usr/bin/env bash
# Installs what the named jobs (demo, build, test, wheel, lint, browser, slurm) need and this machine lacks. For Debian and Ubuntu.
set -euo pipefail
cd "$(dirname "$0")/.."

packages_for() {
  case $1 in
    demo)
      echo g++ ccache cmake ninja-build libcli11-dev libfmt-dev nlohmann-json3-dev libyaml-cpp-dev libzstd-dev liblzma-dev
      echo libdw-dev liblz4-dev
      ;;
    build) packages_for demo && echo libprotobuf-dev protobuf-compiler libutfcpp-dev zlib1g-dev ;;
    wheel) echo python3 python3-dev python3-venv ;;
    test) echo libgtest-dev libgmock-dev python3 python3-dev python3-venv zstd ;;
    browser) echo chromium fonts-dejavu-core ;;
    slurm) echo slurmctld slurmd slurm-client munge iproute2 ;;
    lint) echo clang-format clang-tidy git ;;
    *) echo "setup.sh: unknown job '$1'; the jobs are demo, build, test, wheel, lint, browser and slurm" >&2 && exit 2 ;;
  esac
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "setup.sh: this is not Debian or Ubuntu; make sure that you have the equivalents of: $*" >&2
    return
  fi
  local missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_python_packages() {
  cmp -s requirements-dev.txt .venv/installed.txt && return
  python3 -m venv .venv
  .venv/bin/python -m pip install -q -r requirements-dev.txt
  cp requirements-dev.txt .venv/installed.txt
}

for job in "$@"; do
  packages=$(packages_for "$job")
  # shellcheck disable=SC2086
  install_packages $packages
  if [[ $job == test || $job == wheel ]]; then install_python_packages; fi
done
