cmake_minimum_required(VERSION 3.22)
project(tailwise VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Contextual bandits for rewards with heavy tails")

option(TAILWISE_TESTS "Build the C++ tests (needs GoogleTest)" OFF)
option(TAILWISE_BENCHMARKS "Build the C++ benchmarks" OFF)
option(TAILWISE_FUZZ "Build the fuzzing targets with libFuzzer (needs clang)" OFF)
option(TAILWISE_PYTHON "Build the Python extension (needs nanobind)" OFF)
option(TAILWISE_SERVER "Build the server (needs SQLite)" ${PROJECT_IS_TOP_LEVEL})
option(TAILWISE_INSTALL "Install the library and its CMake package" ${PROJECT_IS_TOP_LEVEL})
set(TAILWISE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

# What our own targets build with, and users of the library never see.
add_library(tailwise_internal INTERFACE)
target_include_directories(tailwise_internal INTERFACE include src)
target_include_directories(tailwise_internal SYSTEM INTERFACE
                           ${TAILWISE_EIGEN_INCLUDE} ${TAILWISE_BOOST_INCLUDE})
target_compile_options(tailwise_internal INTERFACE
                       -Wall -Wextra -Wshadow -fno-math-errno -fno-trapping-math
                       -fno-semantic-interposition -fopenmp-simd
                       $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)  # `omp simd` is only a hint
if(NOT CMAKE_CXX_FLAGS MATCHES "-O")
  # A parent project that names no build type should not get an unoptimised library.
  target_compile_options(tailwise_internal INTERFACE $<$<CONFIG:>:-O2>)
endif()
if(TAILWISE_SANITIZE)
  add_compile_options(-fsanitize=${TAILWISE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TAILWISE_SANITIZE})
endif()
if(TAILWISE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(linalg/level|store|server)/[^/]*$")
add_library(tailwise STATIC ${sources})
add_library(tailwise::tailwise ALIAS tailwise)
target_compile_features(tailwise PUBLIC cxx_std_20)
target_compile_definitions(tailwise PRIVATE TAILWISE_VERSION="${PROJECT_VERSION}")
target_include_directories(tailwise PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tailwise PUBLIC Threads::Threads PRIVATE $<BUILD_INTERFACE:tailwise_internal>)
# Outside the kernels nothing fuses, so a loop rounds alike in its vector part and its remainder.
target_compile_options(tailwise PRIVATE -ffp-contract=off)
include(cmake/kernels.cmake)

if(TAILWISE_SERVER)
  add_subdirectory(apps/server)
endif()
if(TAILWISE_PYTHON)
  add_subdirectory(python/bindings)
endif()
if(TAILWISE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(TAILWISE_TESTS OR TAILWISE_FUZZ)
  enable_testing()
  add_subdirectory(tests/fuzz)
endif()
if(TAILWISE_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(TAILWISE_INSTALL AND NOT SKBUILD)
  include(cmake/package.cmake)
endif()
