warpglass_tests(base USES warpglass_base)
