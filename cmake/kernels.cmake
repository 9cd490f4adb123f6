# The kernels have one source, compiled once for each instruction set. kernels.cpp picks at run time.
function(tailwise_add_kernels level vector_bytes)
  set(target tailwise_kernels_${level})
  add_library(${target} OBJECT src/linalg/level/table.cpp)
  target_link_libraries(${target} PRIVATE tailwise_internal)
  target_compile_definitions(${target} PRIVATE TAILWISE_LEVEL=${level}
                                               TAILWISE_VECTOR_BYTES=${vector_bytes})
  target_compile_options(${target} PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(tailwise PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

tailwise_add_kernels(baseline 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  tailwise_add_kernels(avx2 32 -mavx2 -mfma)
  tailwise_add_kernels(avx512 64 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()
