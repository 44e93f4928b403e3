# A module sees only the public API and the loop shapes in common/.
foreach(module popops popnn poplin poprand xla)
  vcost_library(${module} FOLDERS ${module} LINK vcost::core)
  target_include_directories(vcost_${module} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

# It reads files, so it uses the io layer too.
vcost_use_internals(vcost_xla)
