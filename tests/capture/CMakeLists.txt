warpglass_tests(capture USES warpglass_capture)
