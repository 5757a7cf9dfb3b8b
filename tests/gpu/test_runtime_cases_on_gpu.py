"""What the tests of `warpglass run` expect of our CUDA library is what NVIDIA's does."""

import cuda_programs
from capturing import run


def test_the_runtime_cases(tmp_path):
    program = cuda_programs.build("runtime_calls.cu", tmp_path, "-arch=sm_90a")
    for case in (*cuda_programs.RUNTIME_CASES, *cuda_programs.FAULTS):
        assert run(program, case).stdout == ""
    assert run(program, "printing").stdout == "launched\nfrom block 0\ndone\n"


def test_the_driver_cases(tmp_path):
    program = cuda_programs.build("driver_calls.cu", tmp_path, *cuda_programs.DRIVER_OPTIONS)
    assert run(program, *cuda_programs.DRIVER_CASES).stdout == ""
