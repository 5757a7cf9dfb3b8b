warpglass_tests(gpu_config USES warpglass_gpu)
