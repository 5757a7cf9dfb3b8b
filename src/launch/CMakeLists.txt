find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(DWARF_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
warpglass_module(launch COLD USES warpglass_workload PRIVATE ${LZ4_LIBRARY} ${DWARF_LIBRARY} ${ELF_LIBRARY})
