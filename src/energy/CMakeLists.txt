warpglass_module(energy USES warpglass_model)
