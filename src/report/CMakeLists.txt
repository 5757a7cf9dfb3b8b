warpglass_module(report USES warpglass_model)
