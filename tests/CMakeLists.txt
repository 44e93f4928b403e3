find_package(Catch2 CONFIG REQUIRED)

vcost_program(
  vcost_tests
  FOLDERS support core io targets estimators query report
  LINK vcost::builtin vcost::report Catch2::Catch2WithMain)
target_include_directories(vcost_tests PRIVATE .)
target_compile_definitions(vcost_tests PRIVATE VCOST_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
# Optimising assertions takes longer than running them.
target_compile_options(vcost_tests PRIVATE -O0)

foreach(tag core io targets estimators query report)
  add_test(NAME ${tag} COMMAND vcost_tests [${tag}] --warn NoAssertions)
endforeach()
