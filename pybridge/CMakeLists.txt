find_package(Threads REQUIRED)

# ns-3's wheel ships Boost 1.66, whose segments have the layout that Boost kept up to 1.85.
if(DEFINED ENV{Boost_ROOT})
  set(Boost_ROOT "$ENV{Boost_ROOT}" CACHE PATH "Kept for later builds" FORCE)
endif()
if(NOT Boost_ROOT)
  set(Boost_ROOT "${NS3_ROOT}")
endif()
find_path(boost_headers boost/interprocess/managed_shared_memory.hpp
  PATHS "${Boost_ROOT}" PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE REQUIRED)

# Only messages.h needs Boost, which a program gets with the ns3:: targets.
add_library(ns3bridge INTERFACE)
add_library(ns3bridge::ns3bridge ALIAS ns3bridge)
target_include_directories(ns3bridge INTERFACE include)
target_link_libraries(ns3bridge INTERFACE Threads::Threads)

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import numpy; print(numpy.get_include())"
  OUTPUT_VARIABLE numpy_headers OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS native/module.cc)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(_native SYSTEM PRIVATE "${boost_headers}" "${numpy_headers}")
target_link_libraries(_native PRIVATE ns3bridge)

install(TARGETS _native DESTINATION ns3bridge)
install(DIRECTORY include DESTINATION ns3bridge)
