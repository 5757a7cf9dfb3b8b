warpglass_module(workload USES warpglass_base)
