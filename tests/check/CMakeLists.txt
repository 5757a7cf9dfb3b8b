warpglass_tests(check USES warpglass_check)
target_sources(check_tests PRIVATE ../emu/small_launch.cpp)
target_include_directories(check_tests PRIVATE ../emu)
