find_package(benchmark CONFIG REQUIRED)

vcost_program(vcost_bench FOLDERS . LINK vcost::builtin vcost::model vcost::onnx_builder
                                         vcost::report benchmark::benchmark)
# The bare formulas are called directly, for comparison.
target_include_directories(vcost_bench PRIVATE ${PROJECT_SOURCE_DIR}/estimators)
target_compile_definitions(vcost_bench PRIVATE VCOST_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")

vcost_program(vcost_empty FOLDERS empty)
target_compile_definitions(vcost_bench PRIVATE VCOST_PROGRAM="$<TARGET_FILE:vcost>"
                                               VCOST_EMPTY_PROGRAM="$<TARGET_FILE:vcost_empty>")
add_dependencies(vcost_bench vcost vcost_empty)
