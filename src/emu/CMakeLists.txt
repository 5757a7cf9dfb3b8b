warpglass_module(emu USES warpglass_launch warpglass_trace warpglass_gpu)
# Handlers are plain loops over 32 lanes, which the compiler must be free to turn into vector code.
target_compile_options(warpglass_emu PRIVATE -ftree-vectorize -fno-trapping-math -fno-math-errno)

# Most of these files take less time to compile than the headers that they share.
if(NOT CMAKE_UNITY_BUILD)
  set_target_properties(warpglass_emu PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(folder IN ITEMS analysis machine memory)
    file(GLOB members ${folder}/*.cpp)
    set_source_files_properties(${members} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  set(members atomic barrier constant load_store mbarrier shared_copy special_registers)
  list(TRANSFORM members REPLACE "(.+)" "instructions/\\1.cpp")
  set_source_files_properties(${members} PROPERTIES UNITY_GROUP warp_instructions)
endif()
