# What find_package(warpglass) sees: the simulator's libraries and headers, and the profiler's.
include(CMakePackageConfigHelpers)

set(libraries warpglass_policies)
foreach(module IN ITEMS base isa workload launch plugin gpu trace emu lean model energy report run accelsim capture)
  list(APPEND libraries warpglass_${module})
endforeach()

# Whatever is installed must keep working in every later release, so a new header is internal unless it is listed.
set(stage ${PROJECT_BINARY_DIR}/installed_headers)
install(CODE "
  file(REMOVE_RECURSE \"${stage}\")
  set(SOURCES \"${PROJECT_SOURCE_DIR}/src\")
  set(LIST \"${CMAKE_CURRENT_LIST_DIR}/public_headers.txt\")
  set(STAGE \"${stage}\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/StageHeaders.cmake\")")
install(DIRECTORY ${stage}/ DESTINATION include/warpglass)
if(TARGET cupti_profiler)
  list(APPEND libraries cupti_profiler)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/profiler/include/ DESTINATION include/warpglass)
endif()

foreach(library IN LISTS libraries)
  get_property(folders TARGET ${library} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  set_property(TARGET ${library} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${folders}>")
endforeach()
install(TARGETS ${libraries} EXPORT warpglass-targets INCLUDES DESTINATION include/warpglass
        ARCHIVE DESTINATION lib/warpglass/static OBJECTS DESTINATION lib/warpglass/static LIBRARY DESTINATION lib)
install(EXPORT warpglass-targets DESTINATION lib/cmake/warpglass)

get_target_property(accelsim_libraries warpglass_accelsim LINK_LIBRARIES)
configure_file(${CMAKE_CURRENT_LIST_DIR}/warpglass-config.cmake.in package/warpglass-config.cmake @ONLY)
write_basic_package_version_file(package/warpglass-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/cmake/warpglass)
