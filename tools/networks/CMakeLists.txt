vcost_library(onnx_builder INTERNAL FOLDERS . LINK vcost::core)
target_link_libraries(vcost_onnx_builder PRIVATE vcost::onnx_schema)
target_include_directories(vcost_onnx_builder PUBLIC ..)

vcost_program(vcost_networks FOLDERS program LINK vcost::onnx_builder)
