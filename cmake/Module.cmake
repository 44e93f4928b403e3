# The build and the installed package both offer this.

# vcost_add_module(<target> STATIC|LOADABLE <source>...): builds sources that hold one VCOST_MODULE,
# as a library to link, or as the plug-in <target>.so.
function(vcost_add_module target kind)
  if(kind STREQUAL "STATIC")
    add_library(${target} STATIC ${ARGN})
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_link_libraries(${target} PUBLIC vcost::work)
  elseif(kind STREQUAL "LOADABLE")
    add_library(${target} MODULE ${ARGN})
    target_compile_definitions(${target} PRIVATE VCOST_LOADABLE_MODULE)
    target_link_libraries(${target} PRIVATE vcost::work vcost::plugin)
    # It has its own copy of vcost::core, which must neither replace nor be replaced by another.
    set_target_properties(${target} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
                                               VISIBILITY_INLINES_HIDDEN ON)
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  else()
    message(FATAL_ERROR "vcost_add_module(${target} ${kind} ...): write STATIC or LOADABLE "
                        "between the name and the sources.")
  endif()
endfunction()
