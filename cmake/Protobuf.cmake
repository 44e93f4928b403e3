# Defines vcost::protobuf if protobuf is found. The build and the installed package both use it.
#
# A program gets the static library, since loading the shared one would slow every start. Anything
# else gets the shared one: distributions do not compile the other as position-independent code.

find_package(Protobuf 3.21 QUIET)
if(Protobuf_FOUND AND NOT TARGET vcost::protobuf)
  cmake_path(GET Protobuf_LIBRARY_RELEASE PARENT_PATH vcost_protobuf_folder)
  set(vcost_protobuf_for_programs ${vcost_protobuf_folder}/libprotobuf.a)
  if(NOT EXISTS ${vcost_protobuf_for_programs})
    set(vcost_protobuf_for_programs protobuf::libprotobuf)
  endif()
  add_library(vcost::protobuf INTERFACE IMPORTED)
  target_include_directories(vcost::protobuf INTERFACE ${Protobuf_INCLUDE_DIRS})
  target_link_libraries(
    vcost::protobuf
    INTERFACE $<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${vcost_protobuf_for_programs},protobuf::libprotobuf>)
endif()
