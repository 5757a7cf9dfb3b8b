# What find_package(warpglass) sees: the simulator's libraries and headers, and the profiler's.
include(CMakePackageConfigHelpers)

set(libraries warpglass_policies)
foreach(module IN ITEMS base isa workload launch gpu trace emu model report run accelsim capture)
  list(APPEND libraries warpglass_${module})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/${module} DESTINATION include/warpglass FILES_MATCHING REGEX "[.](h|def)$")
endforeach()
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
