warpglass_module(launch USES warpglass_base)
