find_package(benchmark CONFIG REQUIRED)

vcost_program(vcost_bench FOLDERS . LINK vcost::builtin vcost::model vcost::onnx_builder
                                         vcost::commands vcost::c benchmark::benchmark)
# The bare formulas are called directly, for comparison.
target_include_directories(vcost_bench PRIVATE ${PROJECT_SOURCE_DIR}/estimators)
target_compile_definitions(vcost_bench PRIVATE VCOST_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")

vcost_program(vcost_empty FOLDERS empty)
vcost_program(vcost_meter FOLDERS meter)
target_compile_definitions(
  vcost_bench PRIVATE VCOST_PROGRAM="$<TARGET_FILE:vcost>"
                      VCOST_EMPTY_PROGRAM="$<TARGET_FILE:vcost_empty>"
                      VCOST_METER_PROGRAM="$<TARGET_FILE:vcost_meter>")
add_dependencies(vcost_bench vcost vcost_empty vcost_meter)
