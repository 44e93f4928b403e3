# A module sees only the public API and the loop shapes in common/.
foreach(module popops popnn poplin poprand)
  vcost_library(${module} FOLDERS ${module} LINK vcost::core)
  target_include_directories(vcost_${module} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
