# A program of its own, which sees only what the shared library exports.
vcost_program(vcost_c_tests FOLDERS . LINK vcost::c Catch2::Catch2WithMain Threads::Threads)
target_compile_definitions(vcost_c_tests PRIVATE VCOST_EXAMPLES="${PROJECT_SOURCE_DIR}/examples"
                                                 VCOST_ACME="$<TARGET_FILE:acme>")
target_compile_options(vcost_c_tests PRIVATE -O0)
add_dependencies(vcost_c_tests acme)
add_test(NAME c COMMAND vcost_c_tests --warn NoAssertions)
