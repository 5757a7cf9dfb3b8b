warpglass_tests(run USES warpglass_run)
target_sources(run_tests PRIVATE ../model/test_kernel.cpp ../model/test_program.cpp)
target_include_directories(run_tests PRIVATE ../model)
