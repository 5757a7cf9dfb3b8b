# The targets register themselves, so their objects are linked whole.
file(GLOB sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(fuzz_targets OBJECT ${sources})
target_include_directories(fuzz_targets PUBLIC targets)
target_link_libraries(fuzz_targets PUBLIC warpglass_run warpglass_check warpglass_emu warpglass_accelsim warpglass_profiler)
target_compile_options(fuzz_targets PRIVATE -O0)
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(seeded)

# Only the fuzz preset can link this; the others list it for the linter.
add_executable(warpglass-fuzz libfuzzer_entry.cpp)
target_link_libraries(warpglass-fuzz PRIVATE fuzz_targets)
target_link_options(warpglass-fuzz PRIVATE -fsanitize=fuzzer)
