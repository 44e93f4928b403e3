# How the project's own libraries and programs are built.

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  find_program(VCOST_CCACHE ccache)
  if(VCOST_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${VCOST_CCACHE})
  endif()
endif()

# vcost_sources(<variable> FOLDERS <folder>... TREES <folder>...): the C++ files in them.
function(vcost_sources variable)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;TREES")
  set(sources "")
  foreach(folder IN LISTS arg_FOLDERS)
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(APPEND sources ${found})
  endforeach()
  foreach(folder IN LISTS arg_TREES)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(APPEND sources ${found})
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

function(vcost_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow
                                           -fno-semantic-interposition)
  # Two counts that are stored singly and then loaded as one vector stall the processor.
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
  # GCC 12 reports overlapping copies inside std::string that cannot happen (its bug 105651).
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  # Most of the time to compile a file goes to its headers. A batch hides a missing #include, which
  # scripts/lint finds.
  if(VCOST_UNITY AND NOT CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 64)
  endif()
  # In a unity build, GCC takes the .cpp files for headers.
  set(is_unity $<BOOL:$<TARGET_PROPERTY:UNITY_BUILD>>)
  target_compile_options(${target} PRIVATE
                         $<$<AND:$<CXX_COMPILER_ID:GNU>,${is_unity}>:-Wno-subobject-linkage>)
  if(VCOST_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

# For code that no query or search of plans goes through. It compiles a fifth faster this way.
set(vcost_light_optimisation $<$<CONFIG:Release>:-O1>)
function(vcost_optimise_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE ${vcost_light_optimisation})
  endforeach()
endfunction()

# Lets a target include "core/...", "io/..." and the rest of lib, which are not installed.
function(vcost_use_internals target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
endfunction()

# vcost_library(<name> FOLDERS <folder>... TREES <folder>... [FILES <file>...] [EXCEPT <file>...]
# [LINK <library>...] [INTERNAL] [NEEDS_PROTOBUF]): the library vcost::<name>. A tree is a folder with
# all those below it. An internal library serves the project's programs, and is not installed. One
# that needs protobuf, if only through another, is exported apart, so that the rest work without it.
function(vcost_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "INTERNAL;NEEDS_PROTOBUF" "" "FOLDERS;TREES;FILES;EXCEPT;LINK")
  vcost_sources(sources FOLDERS ${arg_FOLDERS} TREES ${arg_TREES})
  list(REMOVE_ITEM sources "" ${arg_EXCEPT})
  add_library(vcost_${name} STATIC ${sources} ${arg_FILES})
  add_library(vcost::${name} ALIAS vcost_${name})
  set_target_properties(vcost_${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(vcost_${name} PUBLIC ${arg_LINK})
  vcost_compile_options(vcost_${name})
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT VCOST_INSTALL) # A client builds only what it links.
    set_target_properties(vcost_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  if(arg_INTERNAL)
    vcost_use_internals(vcost_${name})
  elseif(arg_NEEDS_PROTOBUF)
    set_property(GLOBAL APPEND PROPERTY VCOST_PROTOBUF_LIBRARIES vcost_${name})
  else()
    set_property(GLOBAL APPEND PROPERTY VCOST_LIBRARIES vcost_${name})
  endif()
endfunction()

# vcost_program(<target> FOLDERS <folder>... LINK <library>...)
function(vcost_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;TREES;LINK")
  vcost_sources(sources FOLDERS ${arg_FOLDERS} TREES ${arg_TREES})
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE ${arg_LINK})
  vcost_compile_options(${target})
  vcost_use_internals(${target})
endfunction()

# vcost_embed(<target> <output> <file>...): writes {"stem", "contents"}, for each file to <output>,
# which <target> can include.
function(vcost_embed target output)
  set(entries "")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file STEM stem)
    file(READ ${file} contents)
    string(APPEND entries "{\"${stem}\", R\"embedded(${contents})embedded\"},\n")
  endforeach()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  file(CONFIGURE OUTPUT ${folder}/${output} CONTENT "@entries@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()

# vcost_digest(<variable> <pattern>...): a short hash of the contents of the files that match.
function(vcost_digest variable)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(hashes "")
  foreach(file IN LISTS files)
    file(SHA256 ${file} hash)
    string(APPEND hashes ${hash})
  endforeach()
  string(SHA256 digest "${hashes}")
  string(SUBSTRING ${digest} 0 8 digest)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(${variable} ${digest} PARENT_SCOPE)
endfunction()

# vcost_schema(<target> <file.proto>): compiles the schema into <target>, which can include its
# header. That is generated while configuring, so that clang-tidy needs no build.
function(vcost_schema target schema)
  cmake_path(GET schema STEM stem)
  cmake_path(GET schema PARENT_PATH schema_folder)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/schemas)
  file(MAKE_DIRECTORY ${folder}/fresh)
  execute_process(COMMAND ${Protobuf_PROTOC_EXECUTABLE} --cpp_out=${folder}/fresh -I${schema_folder}
                          ${schema} COMMAND_ERROR_IS_FATAL ANY)
  foreach(file ${stem}.pb.h ${stem}.pb.cc)
    file(COPY_FILE ${folder}/fresh/${file} ${folder}/${file} ONLY_IF_DIFFERENT)
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema}
                                         ${Protobuf_PROTOC_EXECUTABLE})
  target_sources(${target} PRIVATE ${folder}/${stem}.pb.cc)
  set_source_files_properties(
    ${folder}/${stem}.pb.cc PROPERTIES COMPILE_OPTIONS "-w;${vcost_light_optimisation}"
                                       SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
  target_link_libraries(${target} PRIVATE vcost::protobuf)
endfunction()
