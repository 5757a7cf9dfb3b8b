warpglass_module(report COLD USES warpglass_model warpglass_energy)
