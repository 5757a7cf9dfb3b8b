# Adds every subfolder of PARENT that has a CMakeLists.txt.
function(warpglass_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder} ${ARGN})
  endforeach()
endfunction()

# Compiles TARGET as one unit. Most files take less time to compile than the headers that they share.
function(warpglass_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WARPGLASS_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Makes the current folder the library warpglass_NAME.
#   USES       modules and libraries that its headers need
#   PRIVATE    libraries that only its sources need
#   COLD       no loop of the emulator or the model is in it, so -O1 will do, which compiles faster
#   EXCLUDE    regular expression for sources that belong to another target
# Headers are reached through a link that only dependants see, so including from an undeclared module fails to compile.
function(warpglass_module name)
  cmake_parse_arguments(ARG "COLD" "EXCLUDE" "USES;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${ARG_EXCLUDE})
  endif()
  add_library(warpglass_${name} STATIC ${sources})
  warpglass_unity(warpglass_${name})
  if(ARG_COLD)
    target_compile_options(warpglass_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  set(include_root ${PROJECT_BINARY_DIR}/modules/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${name} SYMBOLIC)
  target_include_directories(warpglass_${name} PUBLIC ${include_root})
  target_link_libraries(warpglass_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
endfunction()

# Makes the current folder's sources the GoogleTest program NAME_tests.
function(warpglass_tests name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${ARG_USES} warpglass_support GTest::gmock GTest::gtest_main)
  # Compiling tests takes longer than running them.
  target_compile_options(${name}_tests PRIVATE -O0)
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(tests ${name}_tests)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()
