# A module sees only the public API and the loop shapes in common/.
foreach(module popops popnn poplin poprand)
  vcost_library(${module} FOLDERS ${module} LINK vcost::core)
  target_include_directories(vcost_${module} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

# It reads files, so it uses the io layer too.
if(VCOST_WITH_XLA)
  vcost_library(xla NEEDS_PROTOBUF FOLDERS xla xla/profiles LINK vcost::core)
  target_include_directories(vcost_xla PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  vcost_use_internals(vcost_xla)
  vcost_schema(vcost_xla ${CMAKE_CURRENT_SOURCE_DIR}/xla/profiles/vcost_xla.proto)
endif()

# In one optimised file, GCC 12 warns of a null argument in this module's string comparisons.
if(TARGET vcost_xla AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  set_target_properties(vcost_xla PROPERTIES UNITY_BUILD OFF)
endif()
