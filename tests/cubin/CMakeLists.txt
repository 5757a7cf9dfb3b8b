warpglass_tests(cubin USES warpglass_emu)
