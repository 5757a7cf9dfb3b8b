warpglass_tests(lean USES warpglass_lean warpglass_run)
