add_library(graph_audit MODULE audit.c)
set_target_properties(graph_audit PROPERTIES OUTPUT_NAME warpglass-graph-audit)
