# Every client needs a target, so the layers that load one are part of vcost::core.
vcost_library(core FOLDERS core io ${PROJECT_SOURCE_DIR}/targets)
target_include_directories(vcost_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(vcost_core PRIVATE Boost::json Threads::Threads)
file(GLOB builtin_targets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/targets/*.json)
vcost_embed(vcost_core builtin_targets.inc ${builtin_targets})

if(VCOST_WITH_XLA)
  vcost_library(builtin NEEDS_PROTOBUF FOLDERS builtin LINK vcost::popops vcost::popnn
                                                            vcost::poplin vcost::poprand vcost::xla)
endif()
vcost_library(query INTERNAL FOLDERS query LINK vcost::core)
vcost_library(report INTERNAL FOLDERS report LINK vcost::query)

foreach(library core query report)
  vcost_use_internals(vcost_${library})
endforeach()
