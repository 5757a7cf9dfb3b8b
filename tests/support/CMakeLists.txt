warpglass_module(support USES warpglass_base GTest::gmock)
