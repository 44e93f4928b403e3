# The build and the installed package both use this.

# vcost_find_library(<name> <header>): defines vcost::lib<name> if that C library is found. As with
# protobuf, a program gets the static library, and anything else the shared one.
function(vcost_find_library name header)
  find_path(VCOST_${name}_HEADERS ${header})
  find_library(VCOST_${name}_SHARED ${name})
  find_library(VCOST_${name}_STATIC NAMES lib${name}.a ${name})
  if(VCOST_${name}_HEADERS AND VCOST_${name}_SHARED AND NOT TARGET vcost::lib${name})
    add_library(vcost::lib${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(vcost::lib${name} INTERFACE ${VCOST_${name}_HEADERS})
    set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
    target_link_libraries(vcost::lib${name}
                          INTERFACE $<IF:${is_program},${VCOST_${name}_STATIC},${VCOST_${name}_SHARED}>)
  endif()
endfunction()
