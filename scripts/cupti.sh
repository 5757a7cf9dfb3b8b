#!/usr/bin/env bash
# Samples a program's GPU counters every 3 us into CSV files in the working directory, as Accel-Sim's cupti.sh does.
set -euo pipefail

usage() {
  echo "Usage: cupti.sh [-m gpc|fbp|hub|dram|nvlink]... PROGRAM [ARGUMENTS]"
}

groups=()
while getopts m:h flag; do
  case $flag in
    m) groups+=(-m "$OPTARG") ;;
    h) usage && exit 0 ;;
    *) usage >&2 && exit 2 ;;
  esac
done
shift $((OPTIND - 1))
(($#)) || { usage >&2 && exit 2; }

warpglass=${WARPGLASS_BUILD_DIR:-$(dirname "$(readlink -f "$0")")/../build/release}/warpglass
[[ -x $warpglass ]] || warpglass=warpglass
export PM_SAMPLING_INTERVAL_SYSCLK=${PM_SAMPLING_INTERVAL_SYSCLK:-3000}
exec "$warpglass" profile -o . --csv "${groups[@]}" -- "$@"
