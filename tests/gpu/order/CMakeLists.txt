warpglass_cuda_program(order -lcuda)
