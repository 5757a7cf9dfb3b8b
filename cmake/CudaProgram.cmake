include_guard()

# Makes the current folder's sources the Hopper program warpglass-NAME, if nvcc is there. It is slow to compile and
# needs a GPU to run, so only the target NAME builds it. Further arguments go to nvcc.
function(warpglass_cuda_program name)
  find_program(NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(NOT NVCC)
    return()
  endif()
  set(nvcc ${NVCC} -std=c++20 -O1 -gencode arch=compute_90a,code=sm_90a --extended-lambda ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cu *.cpp)
  file(GLOB headers CONFIGURE_DEPENDS *.cuh *.h)
  set(objects "")
  foreach(source IN LISTS sources)
    get_filename_component(stem ${source} NAME_WE)
    add_custom_command(OUTPUT ${name}-${stem}.o COMMAND ${nvcc} -c -o ${name}-${stem}.o ${source}
                       DEPENDS ${source} ${headers} VERBATIM)
    list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${name}-${stem}.o)
  endforeach()
  set(program ${PROJECT_BINARY_DIR}/warpglass-${name})
  add_custom_command(OUTPUT ${program} COMMAND ${nvcc} -o ${program} ${objects} DEPENDS ${objects} VERBATIM)
  add_custom_target(${name} DEPENDS ${program})
endfunction()
