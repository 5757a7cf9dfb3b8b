warpglass_module(trace USES warpglass_isa)
