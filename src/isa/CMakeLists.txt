warpglass_module(isa USES warpglass_base)
