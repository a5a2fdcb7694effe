cmake_minimum_required(VERSION 3.20)
project(rachlab LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra)

find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module)

# The wheel's own CMake files hold its builder's paths, so the targets are declared here.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "from importlib.metadata import distribution; print(distribution('ns3').locate_file('ns3'))"
  OUTPUT_VARIABLE NS3_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
foreach(module core network mobility propagation spectrum antenna internet applications lte)
  file(GLOB library "${NS3_ROOT}/lib64/libns3.*-${module}.so")
  add_library(ns3::${module} SHARED IMPORTED)
  set_target_properties(ns3::${module} PROPERTIES
    IMPORTED_LOCATION "${library}" INTERFACE_INCLUDE_DIRECTORIES "${NS3_ROOT}/include")
endforeach()

add_subdirectory(pybridge)
add_subdirectory(ns3_scenarios)
