# Installed as rachlab/native, two levels below the folder that holds ns-3's wheel.
set(destination rachlab/native)
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/../../ns3/lib64")
add_compile_options(-fno-math-errno -fno-plt -fno-semantic-interposition)

# The module in rach/ is a shared library, for users' programs and ns-3's Python bindings too.
# As in an ns-3 tree, its headers are included as <ns3/NAME.h>, or all as <ns3/rach-module.h>.
set(include "${CMAKE_CURRENT_BINARY_DIR}/include")
file(GLOB module_headers CONFIGURE_DEPENDS rach/model/*.h rach/helper/*.h)
file(MAKE_DIRECTORY "${include}/ns3")
foreach(header IN LISTS module_headers)
  cmake_path(GET header FILENAME name)
  file(CREATE_LINK "${header}" "${include}/ns3/${name}" SYMBOLIC)
  string(APPEND every_header "#include <ns3/${name}>\n")
endforeach()
file(CONFIGURE OUTPUT "${include}/ns3/rach-module.h" CONTENT "${every_header}")

file(GLOB module_sources CONFIGURE_DEPENDS rach/model/*.cc rach/helper/*.cc)
add_library(rach SHARED ${module_sources})
target_include_directories(rach PUBLIC "${include}")
target_link_libraries(rach PUBLIC ns3::core ns3::network ns3::mobility ns3::propagation ns3::antenna)
set_target_properties(rach PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS rach DESTINATION ${destination})
install(FILES ${module_headers} "${include}/ns3/rach-module.h" DESTINATION ${destination}/include/ns3)

file(GLOB bridge_sources CONFIGURE_DEPENDS bridge/*.cc)
add_library(rach-bridge OBJECT ${bridge_sources})
target_link_libraries(rach-bridge PUBLIC rach ns3bridge::ns3bridge)
set_target_properties(rach-bridge PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

function(add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${program_SOURCES})
  target_link_libraries(${name} PRIVATE ${program_LIBRARIES})
  install(TARGETS ${name} DESTINATION ${destination})
endfunction()

add_program(trxp-selection SOURCES programs/trxp-selection.cc LIBRARIES rach-bridge)
add_program(nr-occasions SOURCES programs/nr-occasions.cc LIBRARIES rach)
add_program(ns2-waypoints SOURCES programs/ns2-waypoints.cc LIBRARIES ns3::core ns3::network ns3::mobility)
add_program(empty-events SOURCES programs/empty-events.cc LIBRARIES ns3::core)

# Only this program loads the LTE library, which refers to GTK symbols that it never calls.
file(GLOB lte_sources CONFIGURE_DEPENDS lte/*.cc)
add_program(fullstack SOURCES programs/fullstack.cc ${lte_sources}
  LIBRARIES rach-bridge ns3::lte ns3::spectrum)
target_link_options(fullstack PRIVATE LINKER:--allow-shlib-undefined)
set_target_properties(fullstack PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

option(RACHLAB_TESTS "Build the ns-3 test suites, which pytest runs" OFF)
if(RACHLAB_TESTS)
  file(GLOB test_sources CONFIGURE_DEPENDS rach/test/*.cc)
  add_program(rach-tests SOURCES programs/rach-tests.cc ${test_sources} LIBRARIES rach)
  set_target_properties(rach-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

# Run folders record which code made them, and binaries differ from one build to the next.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.h)
list(FILTER sources EXCLUDE REGEX "/rach/test/")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source IN LISTS sources)
  file(SHA256 "${source}" digest)
  string(APPEND digests "${digest}\n")
endforeach()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/sources.sha256" "${digests}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sources.sha256" DESTINATION ${destination})
