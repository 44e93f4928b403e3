# The library vcost::onnx_schema: ONNX's own schema, compiled here because distributions ship it
# only as a shared library, which would slow every start. Its header is <vcost_onnx.pb.h> and its
# namespace vcost::onnx, so that it cannot clash with a user's ONNX.

block()
file(READ ${VCOST_ONNX_SCHEMA} schema)
string(REPLACE "\npackage onnx;" "\npackage vcost.onnx;" schema "${schema}")

# vcost_add_onnx_field(<message> <type> <name> <number>): for fields that an older ONNX lacks.
macro(vcost_add_onnx_field message type name number)
  if(NOT schema MATCHES " ${name} = ${number};")
    string(REPLACE "\nmessage ${message} {" "\nmessage ${message} { ${type} ${name} = ${number};"
                   schema "${schema}")
  endif()
endmacro()
vcost_add_onnx_field(FunctionProto "repeated AttributeProto" attribute_proto 11)
vcost_add_onnx_field(FunctionProto "repeated ValueInfoProto" value_info 12)
vcost_add_onnx_field(FunctionProto "optional string" overload 13)
vcost_add_onnx_field(NodeProto "optional string" overload 8)

set(renamed ${CMAKE_CURRENT_BINARY_DIR}/vcost_onnx.proto)
file(CONFIGURE OUTPUT ${renamed} CONTENT "@schema@" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${VCOST_ONNX_SCHEMA})

add_library(vcost_onnx_schema STATIC)
add_library(vcost::onnx_schema ALIAS vcost_onnx_schema)
set_target_properties(vcost_onnx_schema PROPERTIES EXPORT_NAME onnx_schema)
set_property(GLOBAL APPEND PROPERTY VCOST_PROTOBUF_LIBRARIES vcost_onnx_schema)
vcost_compile_options(vcost_onnx_schema)
vcost_schema(vcost_onnx_schema ${renamed})
target_include_directories(vcost_onnx_schema SYSTEM
                           INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/schemas>)
target_link_libraries(vcost_onnx_schema INTERFACE vcost::protobuf)
endblock()
