# The programs that take the place of Accel-Sim's, under its names.
function(warpglass_drop_in target name)
  add_executable(${target} ${ARGN} program.cpp)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE warpglass_accelsim)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
endfunction()

warpglass_drop_in(post_traces_processing post-traces-processing post_traces_processing.cpp)
warpglass_drop_in(trace_dsm traceDsm trace_dsm.cpp)
