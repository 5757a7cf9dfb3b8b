warpglass_module(check USES warpglass_emu warpglass_run)
