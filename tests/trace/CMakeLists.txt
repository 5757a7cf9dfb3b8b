warpglass_tests(trace USES warpglass_trace)
