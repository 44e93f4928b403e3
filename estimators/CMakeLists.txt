# A module sees only the public API, the loop shapes in common/ and lib/simd.
foreach(module popops popnn poplin poprand popsparse popfloat gpu systolic)
  vcost_library(${module} FOLDERS ${module} LINK vcost::core)
  target_include_directories(vcost_${module} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  list(APPEND modules vcost::${module})
endforeach()
vcost_use_simd(vcost_gpu)
file(GLOB calibrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/targets/calibrations/*.json)
vcost_embed(vcost_gpu calibrations.inc ${calibrations})

# It reads files, so it uses the io layer too.
if(VCOST_WITH_XLA)
  vcost_library(xla NEEDS_PROTOBUF TREES xla LINK vcost::core)
  target_include_directories(vcost_xla PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(vcost_xla PRIVATE vcost::tables)
  vcost_use_internals(vcost_xla)
  # Eigen is only headers, so a client of the installed library does not need it.
  target_link_libraries(vcost_xla PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
  vcost_schema(vcost_xla ${CMAKE_CURRENT_SOURCE_DIR}/xla/profiles/vcost_xla.proto)
  vcost_library(builtin NEEDS_PROTOBUF FOLDERS builtin LINK ${modules} vcost::xla vcost::fit)
  file(GLOB estimator_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/targets/estimators/*.json)
  vcost_embed(vcost_builtin estimator_files.inc ${estimator_files})

  # The same without the readers of xla/profiles, for the C API. Protobuf aborts a process that
  # loads one schema twice, and a compiler may have a protobuf of its own.
  vcost_library(builtin_without_readers INTERNAL FOLDERS xla builtin LINK ${modules} vcost::fit)
  vcost_embed(vcost_builtin_without_readers estimator_files.inc ${estimator_files})
  target_include_directories(vcost_builtin_without_readers PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(vcost_builtin_without_readers PRIVATE Eigen3::Eigen)
  set_target_properties(vcost_builtin_without_readers PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
