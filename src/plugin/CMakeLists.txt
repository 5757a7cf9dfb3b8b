warpglass_module(plugin COLD USES warpglass_base PRIVATE ${CMAKE_DL_LIBS})

# The program carries the headers that plugins are built against, so that they always match it.
set(headers plugin/declarations.h plugin/events.h plugin/policies.h model/policy.h)
list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/src/)
warpglass_embed(warpglass_plugin plugin_headers ${PROJECT_SOURCE_DIR}/src ${headers})
