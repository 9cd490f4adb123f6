if((CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14))
  message(FATAL_ERROR "tailwise needs g++ 12 or clang 14, or later, and ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_VERSION}. Name another in the variable CXX.")
endif()

# Eigen and Boost are used as headers only, and neither shows in the public headers.
find_package(Threads REQUIRED)

if(TAILWISE_PYTHON)
  find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
  if(NOT Python_FOUND)
    message(FATAL_ERROR "tailwise needs Python 3.11 or later, with its headers. On Debian: "
                        "apt-get install python3-dev.")
  endif()
  # PyPI's cmeel-eigen and cmeel-boost unpack into one folder on Python's path.
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import sys; print(*(p + '/cmeel.prefix/include' for p in sys.path if p), sep=';', end='')"
    OUTPUT_VARIABLE python_headers)
endif()

find_path(TAILWISE_EIGEN_INCLUDE Eigen/Core HINTS ${python_headers} PATH_SUFFIXES eigen3)
find_path(TAILWISE_BOOST_INCLUDE boost/unordered/unordered_flat_map.hpp HINTS ${python_headers})
if(NOT TAILWISE_EIGEN_INCLUDE OR NOT TAILWISE_BOOST_INCLUDE)
  message(FATAL_ERROR
    "tailwise needs the headers of Eigen 3.4 and of Boost 1.81 or later. On Debian 12: "
    "apt-get install libeigen3-dev libboost1.81-dev. For another location, set CMAKE_PREFIX_PATH.")
endif()
