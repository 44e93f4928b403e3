# Outside this build, pkg-config gives these clients their flags (docs/c.md).

# The C++ driver compiles C too, which spares every first build the search for a C compiler.
set(headers ${PROJECT_SOURCE_DIR}/include)
add_custom_command(
  OUTPUT client.o
  COMMAND ${CMAKE_CXX_COMPILER} -x c -std=c99 -Wall -Wextra -Wpedantic -Wconversion
          $<$<BOOL:${VCOST_WARNINGS_AS_ERRORS}>:-Werror> -fPIE -I${headers} -c
          ${CMAKE_CURRENT_SOURCE_DIR}/client.c -o client.o
  DEPENDS client.c ${headers}/vcost/vcost.h
  COMMAND_EXPAND_LISTS VERBATIM)
add_executable(c_client ${CMAKE_CURRENT_BINARY_DIR}/client.o)
set_target_properties(c_client PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(c_client PRIVATE vcost::c)

add_executable(c_pass pass.cpp)
set_target_properties(c_pass PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_options(c_pass PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(c_pass PRIVATE vcost::c)
