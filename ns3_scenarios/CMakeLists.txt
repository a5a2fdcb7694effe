# Installed as rachlab/native, two levels below the folder that holds ns-3's wheel.
set(destination rachlab/native)
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/../../ns3/lib64")
add_compile_options(-fno-math-errno -fno-semantic-interposition)

# The models are a shared library, so that ns-3's Python bindings can load them too.
file(GLOB model_sources CONFIGURE_DEPENDS model/*.cc)
add_library(rach SHARED ${model_sources})
target_link_libraries(rach PUBLIC ns3::core ns3::network ns3::mobility ns3::propagation)
set_target_properties(rach PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS rach DESTINATION ${destination})
install(DIRECTORY model/ DESTINATION ${destination}/include FILES_MATCHING PATTERN *.h)

file(GLOB helper_sources CONFIGURE_DEPENDS helper/*.cc)
add_library(rach-helpers OBJECT ${helper_sources})
target_link_libraries(rach-helpers PUBLIC rach ns3bridge::ns3bridge)
set_target_properties(rach-helpers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

function(add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${program_SOURCES})
  target_link_libraries(${name} PRIVATE ${program_LIBRARIES})
  install(TARGETS ${name} DESTINATION ${destination})
endfunction()

add_program(trxp-selection SOURCES programs/trxp-selection.cc LIBRARIES rach-helpers)
add_program(empty-events SOURCES programs/empty-events.cc LIBRARIES ns3::core)

# Only this program loads the LTE library, which refers to GTK symbols that it never calls.
file(GLOB lte_sources CONFIGURE_DEPENDS lte/*.cc)
add_program(fullstack SOURCES programs/fullstack.cc ${lte_sources}
  LIBRARIES rach-helpers ns3::lte ns3::spectrum)
target_link_options(fullstack PRIVATE LINKER:--allow-shlib-undefined)
set_target_properties(fullstack PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

option(RACHLAB_TESTS "Build the ns-3 test suites, which pytest runs" OFF)
if(RACHLAB_TESTS)
  file(GLOB test_sources CONFIGURE_DEPENDS test/*.cc)
  add_program(rach-tests SOURCES ${test_sources} LIBRARIES rach)
endif()

# Run folders record which code made them, and binaries differ from one build to the next.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.h)
list(FILTER sources EXCLUDE REGEX "/ns3_scenarios/test/")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source IN LISTS sources)
  file(SHA256 "${source}" digest)
  string(APPEND digests "${digest}\n")
endforeach()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/sources.sha256" "${digests}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sources.sha256" DESTINATION ${destination})
