# Lists the names of CUDA's calls and errors, as macro calls, from the headers of the toolkit that we build with.
list(GET CUDAToolkit_INCLUDE_DIRS 0 headers)
file(READ ${headers}/cuda.h driver)
file(READ ${headers}/cuda_runtime_api.h runtime)
file(READ ${headers}/driver_types.h types)

# Writes NAME.def, with REPLACEMENT for each match of PATTERN in TEXT. Further arguments are lines to add.
function(warpglass_list_matches name text pattern replacement)
  string(REGEX MATCHALL "${pattern}" lines "${text}")
  list(TRANSFORM lines REPLACE "^${pattern}$" "${replacement}")
  list(APPEND lines ${ARGN})
  list(REMOVE_DUPLICATES lines)
  list(JOIN lines "\n" lines)
  file(CONFIGURE OUTPUT ${name}.def CONTENT "${lines}\n")
endfunction()

set(word "[A-Za-z0-9_]")
string(REGEX REPLACE "#if defined\\(__CUDA_API_VERSION_INTERNAL\\)\n *#undef.*" "" public_driver "${driver}")
warpglass_list_matches(driver_calls "${public_driver}" "CUDAAPI (cu${word}+)" "WARPGLASS_CALL(\\1)")
warpglass_list_matches(all_calls "${driver}${runtime}" "(CUDAAPI |CUDARTAPI |_API_PT..\\(|#define +cu${word}+ +)(cu${word}+)"
                       "WARPGLASS_CALL(\\2)" "WARPGLASS_CALL(__cudaRegisterHostVar)")
warpglass_list_matches(stream_calls "${public_driver}${runtime}" "_API_PT(..)\\((cu${word}+)\\)" "WARPGLASS_CALL_\\1(\\2)"
                       "WARPGLASS_CALL_SZ(__cudaLaunchKernel)")
warpglass_list_matches(driver_errors "${driver}" "\n +(CUDA_(ERROR_${word}+|SUCCESS)) += " "WARPGLASS_ERROR(\\1)")
warpglass_list_matches(runtime_errors "${types}" "\n +(cuda(Error${word}+|Success)) += " "WARPGLASS_ERROR(\\1)")
