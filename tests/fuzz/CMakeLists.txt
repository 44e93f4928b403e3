# Every build compiles all of this, and the tests replay the seeds. Only the link needs libFuzzer.
vcost_library(fuzzers INTERNAL FOLDERS fuzzers LINK vcost::builtin vcost::words
                                                    vcost::profile_report vcost::onnx_builder)
target_link_libraries(vcost_fuzzers PRIVATE vcost::onnx_schema)
target_compile_definitions(vcost_fuzzers PRIVATE VCOST_ROOT="${PROJECT_SOURCE_DIR}")

add_library(vcost_fuzz_driver OBJECT driver/main.cpp)
target_link_libraries(vcost_fuzz_driver PUBLIC vcost::fuzzers)
vcost_compile_options(vcost_fuzz_driver)

foreach(target vcost_fuzzers vcost_fuzz_driver)
  vcost_use_internals(${target})
  target_include_directories(${target} PRIVATE ..)
  # Only the product's coverage counts.
  target_compile_options(${target}
                         PRIVATE $<IF:$<BOOL:${VCOST_BUILD_FUZZERS}>,-fno-sanitize=fuzzer-no-link,-O0>)
endforeach()

if(VCOST_BUILD_FUZZERS)
  add_executable(vcost_fuzz)
  target_link_libraries(vcost_fuzz PRIVATE vcost_fuzz_driver)
  target_link_options(vcost_fuzz PRIVATE -fsanitize=fuzzer)
endif()
