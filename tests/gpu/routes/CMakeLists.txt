warpglass_cuda_program(routes -lcuda)
warpglass_cuda_program(routes-per-thread -lcuda --default-stream per-thread)
