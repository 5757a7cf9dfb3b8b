warpglass_module(workload COLD USES warpglass_base)
