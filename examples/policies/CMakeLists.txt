# `warpglass plugin` builds these. This target only lets the linter see them.
file(GLOB examples CONFIGURE_DEPENDS *.cpp)
add_library(example_policies OBJECT EXCLUDE_FROM_ALL ${examples})
target_link_libraries(example_policies PRIVATE warpglass_plugin)
set_target_properties(example_policies PROPERTIES UNITY_BUILD OFF)
