"""`warpglass capture -B`: captures every program of some suites. The executable captures a single program itself."""

from warpglass.sweep.suite_runs import capture_step, run_suites


def main(arguments: list[str]) -> int:
    return run_suites("capture", arguments, capture_step)
