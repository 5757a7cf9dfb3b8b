# The programs that take the place of Accel-Sim's, under its names.
function(warpglass_drop_in target name)
  add_executable(${target} ${ARGN} program.cpp)
  target_link_libraries(${target} PRIVATE warpglass_accelsim)
  warpglass_unity(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
endfunction()

warpglass_drop_in(post_traces_processing post-traces-processing post_traces_processing.cpp)
warpglass_drop_in(trace_dsm traceDsm trace_dsm.cpp)

warpglass_drop_in(accel_sim accel-sim.out accel_sim.cpp counter_series.cpp list_runner.cpp statistics.cpp)
target_link_libraries(accel_sim PRIVATE warpglass_run)
target_compile_definitions(accel_sim PRIVATE WARPGLASS_BUILD_ID="warpglass-${PROJECT_VERSION}")
find_package(ZLIB)
if(ZLIB_FOUND)
  target_link_libraries(accel_sim PRIVATE ZLIB::ZLIB)
  target_compile_definitions(accel_sim PRIVATE WARPGLASS_HAS_ZLIB)
endif()
