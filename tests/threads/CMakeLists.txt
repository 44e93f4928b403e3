# A program apart, so that the `threads` preset builds little else under ThreadSanitizer.
vcost_program(vcost_thread_tests FOLDERS . LINK vcost::builtin vcost::commands Catch2::Catch2WithMain)
target_sources(vcost_thread_tests PRIVATE ../support/testing.cpp)
target_include_directories(vcost_thread_tests PRIVATE ..)
target_compile_definitions(vcost_thread_tests PRIVATE VCOST_SOURCE="${PROJECT_SOURCE_DIR}")
target_compile_options(vcost_thread_tests PRIVATE -O0)
add_test(NAME threads COMMAND vcost_thread_tests --warn NoAssertions)
