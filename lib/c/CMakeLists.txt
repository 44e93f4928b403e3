# libvcost, the C API. It holds all that it needs of the static libraries.
vcost_sources(sources FOLDERS .)
add_library(vcost_c SHARED ${sources})
add_library(vcost::c ALIAS vcost_c)
vcost_compile_options(vcost_c)
vcost_use_internals(vcost_c)
target_include_directories(vcost_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(vcost_c PRIVATE VCOST_VERSION="${PROJECT_VERSION}")
target_link_libraries(vcost_c PRIVATE vcost::builtin_without_readers vcost::network vcost::fit
                                      vcost::plugin)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(vcost_c PRIVATE LINKER:--version-script=${exports})
set_target_properties(
  vcost_c
  PROPERTIES OUTPUT_NAME vcost
             EXPORT_NAME c
             SOVERSION 0 # Raise it when a struct or a signature of vcost.h changes.
             LINK_DEPENDS ${exports}
             INTERFACE_COMPILE_FEATURES "") # Its clients need no C++20.

if(VCOST_INSTALL)
  set_property(GLOBAL APPEND PROPERTY VCOST_LIBRARIES vcost_c)
  file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(vcost.pc.in vcost.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/vcost.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
else()
  set_target_properties(vcost_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
