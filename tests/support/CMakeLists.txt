warpglass_module(support USES warpglass_isa GTest::gmock)
