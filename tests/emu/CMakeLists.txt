warpglass_tests(emu USES warpglass_emu)
