"""Runs one set of the PyTorch and Triton workloads, each in an NVTX range of its name."""

import argparse

import torch_workloads  # noqa: F401
import triton_workloads  # noqa: F401
from suite import SETS, run_measured

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    for prepare in SETS[parser.parse_args().set]:
        run_measured(prepare.__name__, prepare())
