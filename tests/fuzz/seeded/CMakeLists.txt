warpglass_tests(fuzz USES fuzz_targets)
