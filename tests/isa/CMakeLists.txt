warpglass_tests(isa USES warpglass_isa)
