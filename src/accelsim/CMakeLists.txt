warpglass_module(accelsim USES warpglass_trace warpglass_gpu PRIVATE ${ZSTD_LIBRARY} EXCLUDE "/programs/")
add_subdirectory(programs)

find_package(LibLZMA)
if(LibLZMA_FOUND)
  target_link_libraries(warpglass_accelsim PRIVATE LibLZMA::LibLZMA)
  target_compile_definitions(warpglass_accelsim PRIVATE WARPGLASS_HAS_XZ)
endif()
