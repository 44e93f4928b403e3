find_package(Catch2 CONFIG REQUIRED)

# Each test has the name of its folder as its tag.
set(folders core io estimators plugin poplar_compat formula work machines frontends passes schedule
            network calibration render commands cli fuzz)
vcost_program(
  vcost_tests
  FOLDERS support ${folders}
  LINK vcost::builtin vcost::commands vcost::plugin vcost::poplar_compat
       vcost::onnx_schema vcost::onnx_builder vcost::fuzzers Catch2::Catch2WithMain)
target_include_directories(vcost_tests PRIVATE . ${PROJECT_SOURCE_DIR}/estimators)
target_compile_definitions(vcost_tests PRIVATE VCOST_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
set_property(SOURCE support/shell.cpp PROPERTY COMPILE_DEFINITIONS
             VCOST_PROGRAM_FOLDER="$<TARGET_FILE_DIR:vcost>")
add_dependencies(vcost_tests vcost vcost_networks acme)
add_subdirectory(c)
add_subdirectory(fuzz)
add_subdirectory(threads)
add_subdirectory(plugin/fixtures)
set_property(SOURCE plugin/plugin_test.cpp PROPERTY COMPILE_DEFINITIONS
             VCOST_PLUGIN_FIXTURES="$<TARGET_FILE_DIR:fixture_acme>")
# Optimising assertions takes longer than running them.
target_compile_options(vcost_tests PRIVATE -O0)

foreach(tag ${folders} browser docs)
  add_test(NAME ${tag} COMMAND vcost_tests [${tag}] --warn NoAssertions)
endforeach()
set_tests_properties(browser PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: chromium")
# The longest start first.
set_tests_properties(cli network calibration docs PROPERTIES COST 100)
