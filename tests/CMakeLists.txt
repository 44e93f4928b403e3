find_package(Catch2 CONFIG REQUIRED)

vcost_program(
  vcost_tests
  FOLDERS support core io targets estimators plugin poplar_compat fit graph planner model query report cli fuzz
  LINK vcost::builtin vcost::model vcost::fitter vcost::plugin vcost::poplar_compat vcost::report
       vcost::onnx_schema vcost::onnx_builder vcost::network_report vcost::fuzzers
       Catch2::Catch2WithMain)
vcost_compile_in_batches(vcost_tests)
target_include_directories(vcost_tests PRIVATE . ${PROJECT_SOURCE_DIR}/estimators)
target_compile_definitions(vcost_tests PRIVATE VCOST_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
set_property(SOURCE support/shell.cpp PROPERTY COMPILE_DEFINITIONS
             VCOST_PROGRAM_FOLDER="$<TARGET_FILE_DIR:vcost>")
add_dependencies(vcost_tests vcost vcost_networks)
add_subdirectory(fuzz)
add_subdirectory(threads)
add_subdirectory(plugin/fixtures)
set_property(SOURCE plugin/plugin_test.cpp PROPERTY COMPILE_DEFINITIONS
             VCOST_PLUGIN_FIXTURES="$<TARGET_FILE_DIR:fixture_acme>")
# Optimising assertions takes longer than running them.
target_compile_options(vcost_tests PRIVATE -O0)

foreach(tag core io targets estimators plugin poplar_compat fit graph planner model query report browser cli docs fuzz)
  add_test(NAME ${tag} COMMAND vcost_tests [${tag}] --warn NoAssertions)
endforeach()
set_tests_properties(browser PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: chromium")
# The longest start first.
set_tests_properties(cli model fit docs PROPERTIES COST 100)
