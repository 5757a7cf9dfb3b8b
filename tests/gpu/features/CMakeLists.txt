warpglass_cuda_program(features -lcuda)
