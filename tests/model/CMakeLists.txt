warpglass_tests(model USES warpglass_model)
