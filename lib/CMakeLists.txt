# Every client needs a target, so the layers that load one are part of vcost::core.
file(GLOB csv_sources io/csv_reader.cpp io/csv_records.cpp)
vcost_library(core TREES core io work/site EXCEPT ${csv_sources})
target_include_directories(vcost_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Distributions do not compile the static Boost.JSON as position-independent code, so a plug-in or
# any other shared library gets the shared one beside it.
get_target_property(static_json Boost::json LOCATION)
cmake_path(REPLACE_EXTENSION static_json LAST_ONLY ${CMAKE_SHARED_LIBRARY_SUFFIX} OUTPUT_VARIABLE
           shared_json)
set(json Boost::json)
if(EXISTS ${shared_json})
  set(type $<TARGET_PROPERTY:TYPE>)
  set(is_shared $<OR:$<STREQUAL:${type},SHARED_LIBRARY>,$<STREQUAL:${type},MODULE_LIBRARY>>)
  set(json $<BUILD_INTERFACE:$<IF:${is_shared},${shared_json},Boost::json>>
           $<INSTALL_INTERFACE:Boost::json>)
endif()
target_link_libraries(vcost_core PRIVATE ${json} Threads::Threads)
file(GLOB builtin_targets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/targets/*.json)
vcost_embed(vcost_core builtin_targets.inc ${builtin_targets})
# So that a change to a target does not compile the whole core again.
set_property(SOURCE io/target_file.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
# An estimator's call is flattened, and would take in much of the core if it could see it.
set_property(SOURCE core/roofline.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

# The reader of tables stands apart, so that no plug-in or client of the core needs libcsv.
if(VCOST_WITH_XLA)
  vcost_library(tables NEEDS_PROTOBUF FILES ${csv_sources} LINK vcost::core)
  target_link_libraries(vcost_tables PRIVATE vcost::libcsv)
  vcost_use_internals(vcost_tables)
endif()

vcost_library(work FOLDERS work work/kinds LINK vcost::core)
target_link_libraries(vcost_work PRIVATE Boost::headers)
file(GLOB builtin_runtimes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/targets/runtimes/*.json)
vcost_embed(vcost_work builtin_runtimes.inc ${builtin_runtimes})

vcost_library(plugin FOLDERS plugin LINK vcost::core)
vcost_use_internals(vcost_plugin)
target_link_libraries(vcost_plugin PRIVATE Boost::headers ${CMAKE_DL_LIBS})
target_compile_definitions(vcost_plugin PRIVATE BOOST_DLL_USE_STD_FS)
# A plug-in's copy of the core works on the program's registry, so even between releases the two
# must come from the same sources.
vcost_digest(core_digest core/*.?pp work/*.?pp work/*/*.?pp ${PROJECT_SOURCE_DIR}/include/vcost/*.hpp
             ${PROJECT_SOURCE_DIR}/include/vcost/*/*.hpp)
set_property(SOURCE plugin/release.cpp PROPERTY COMPILE_DEFINITIONS
             VCOST_CORE_RELEASE="${PROJECT_VERSION}+${core_digest}")

# Its headers have an include root of their own, so that no other target sees <poplar/...>.
vcost_library(poplar_compat FOLDERS poplar_compat LINK vcost::core)
vcost_use_internals(vcost_poplar_compat)
target_include_directories(vcost_poplar_compat PRIVATE ${PROJECT_SOURCE_DIR}/estimators)
target_include_directories(
  vcost_poplar_compat PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/poplar_compat/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/vcost-poplar-compat>)
# As -isystem they would come after all of a client's own folders, and so after PopLibs' headers.
set_target_properties(vcost_poplar_compat PROPERTIES EXPORT_NO_SYSTEM ON)

vcost_library(fit TREES formula LINK vcost::core)
vcost_use_simd(vcost_fit)
vcost_library(graph TREES machines/ipu/program LINK vcost::core)
vcost_library(planner TREES machines/ipu/planner LINK vcost::graph)
target_link_libraries(vcost_planner PRIVATE Boost::headers)

vcost_sources(onnx_reader FOLDERS frontends/onnx/import)
vcost_library(
  network
  FOLDERS machines
  TREES frontends passes machines/ipu/pricing machines/kernels schedule network
  EXCEPT ${onnx_reader}
  LINK vcost::work vcost::planner)
target_link_libraries(vcost_network PRIVATE Boost::headers)
vcost_embed(vcost_network builtin_families.inc ${PROJECT_SOURCE_DIR}/targets/families/families.json)
if(VCOST_WITH_XLA AND VCOST_ONNX_SCHEMA)
  include(${PROJECT_SOURCE_DIR}/cmake/Onnx.cmake)
  vcost_library(model NEEDS_PROTOBUF FILES ${onnx_reader} LINK vcost::network)
  target_link_libraries(vcost_model PRIVATE vcost::onnx_schema)
  vcost_use_internals(vcost_model)
endif()
foreach(library core work fit graph planner network)
  vcost_use_internals(vcost_${library})
endforeach()

if(onnx_is_required)
  vcost_library(calibration INTERNAL TREES calibration LINK vcost::fit vcost::tables vcost::work)
  vcost_find_library(z zlib.h)
  if(NOT TARGET vcost::libz)
    message(FATAL_ERROR "The command, the Python package and the tests need zlib.")
  endif()
  target_link_libraries(vcost_calibration PRIVATE Eigen3::Eigen Boost::headers vcost::libz)
  # A fit spends its time here, and Eigen is dozens of times slower unless it is inlined.
  set_property(SOURCE calibration/fit/least_squares.cpp PROPERTY COMPILE_OPTIONS -O2)
  # Eigen's solver takes four times as long to compile if it is not optimised at all.
  set_property(SOURCE calibration/calibrate/levenberg_marquardt.cpp PROPERTY COMPILE_OPTIONS -O1)
  vcost_library(commands INTERNAL TREES render commands LINK vcost::calibration vcost::model)
  vcost_optimise_lightly(vcost_calibration vcost_commands vcost_model vcost_plugin)
  vcost_find_library(utf8proc utf8proc.h)
  if(NOT TARGET vcost::libutf8proc)
    message(FATAL_ERROR "The command, the Python package and the tests need utf8proc.")
  endif()
  target_link_libraries(vcost_commands PRIVATE vcost::libutf8proc)
  vcost_embed(vcost_commands page_style.inc ${CMAKE_CURRENT_SOURCE_DIR}/commands/model/page.css)
  vcost_embed(vcost_commands page_script.inc ${CMAKE_CURRENT_SOURCE_DIR}/commands/model/page.js)
endif()
