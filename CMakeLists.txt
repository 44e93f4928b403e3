cmake_minimum_required(VERSION 3.25)
project(
  vcost
  VERSION 0.2.0
  DESCRIPTION "Cycle estimates for accelerator kernels, with no vendor SDK and no hardware"
  LANGUAGES CXX)

option(VCOST_BUILD_CLI "Build the vcost command" ${PROJECT_IS_TOP_LEVEL})
option(VCOST_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(VCOST_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(VCOST_BUILD_FUZZERS "Link the tests' fuzzers, as the preset 'fuzz' does" OFF)
option(VCOST_BUILD_PYTHON "Build the Python package" OFF)
option(VCOST_INSTALL "Generate the install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(VCOST_UNITY "Compile many files at once, which halves a first build" ON)
option(VCOST_WARNINGS_AS_ERRORS "Fail on any compiler warning" OFF)

include(GNUInstallDirs)
include(cmake/Module.cmake)
include(cmake/Targets.cmake)

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json)
find_package(fmt 9 CONFIG REQUIRED)
find_package(Threads REQUIRED)

include(cmake/Protobuf.cmake)
include(cmake/SmallLibrary.cmake)
vcost_find_library(csv csv.h)
find_package(Eigen3 CONFIG QUIET)
if(Protobuf_FOUND AND TARGET protobuf::protoc AND TARGET vcost::libcsv AND Eigen3_FOUND)
  set(xla_is_buildable ON)
endif()
option(VCOST_WITH_XLA "Build vcost::xla and vcost::builtin, which need protobuf, libcsv and Eigen"
       ${xla_is_buildable})
if(VCOST_BUILD_CLI OR VCOST_BUILD_TESTS OR VCOST_BUILD_BENCHMARKS OR VCOST_BUILD_PYTHON)
  set(VCOST_WITH_XLA ON)
  set(onnx_is_required ON)
endif()
if(VCOST_WITH_XLA AND NOT xla_is_buildable)
  message(FATAL_ERROR "vcost::xla, the command, the Python package and the tests need protobuf 3.21 "
                      "with protoc, libcsv and Eigen. Install them, or turn off VCOST_WITH_XLA, "
                      "VCOST_BUILD_CLI, VCOST_BUILD_PYTHON and VCOST_BUILD_TESTS.")
endif()

find_file(VCOST_ONNX_SCHEMA onnx/onnx.proto DOC "ONNX's schema, which vcost::model needs")
if(onnx_is_required AND NOT VCOST_ONNX_SCHEMA)
  message(FATAL_ERROR "The command, the Python package and the tests need onnx/onnx.proto from "
                      "ONNX 1.12 or later. Install libonnx-dev, or set VCOST_ONNX_SCHEMA to the file.")
endif()

add_subdirectory(lib)
add_subdirectory(estimators)
if(VCOST_BUILD_CLI OR VCOST_BUILD_TESTS OR VCOST_BUILD_BENCHMARKS)
  add_subdirectory(tools/profiles)
  add_subdirectory(tools/vcost)
  add_subdirectory(tools/networks)
endif()
if(VCOST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tools/reference)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(VCOST_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(VCOST_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(VCOST_INSTALL)
  include(cmake/Install.cmake)
endif()
