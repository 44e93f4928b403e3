# Debian's NumPy, pytest and headers are for its own interpreter, which may not be first on PATH.
if(NOT Python_EXECUTABLE AND EXISTS /etc/debian_version AND EXISTS /usr/bin/python3)
  set(Python_EXECUTABLE /usr/bin/python3)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

vcost_sources(sources FOLDERS native)
pybind11_add_module(vcost_python MODULE NO_EXTRAS ${sources})
target_link_libraries(vcost_python PRIVATE vcost::builtin vcost::commands vcost::plugin Boost::headers)
target_include_directories(vcost_python PRIVATE ${PROJECT_SOURCE_DIR}/estimators)
target_compile_definitions(vcost_python PRIVATE VCOST_VERSION="${PROJECT_VERSION}")
vcost_compile_options(vcost_python)
vcost_use_internals(vcost_python)

# With this build folder on PYTHONPATH, the package works without being installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/vcost)
set_target_properties(vcost_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS vcost/*.py vcost/*.pyi vcost/py.typed vcost/torch)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS vcost_python LIBRARY DESTINATION vcost)
endif()

if(VCOST_BUILD_TESTS)
  add_test(NAME python COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider
                               ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  add_test(NAME example.python COMMAND Python::Interpreter
                                       ${PROJECT_SOURCE_DIR}/examples/python/estimate.py)
  add_test(NAME example.python.operator
           COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/examples/python/custom_operator.py
                   ${PROJECT_BINARY_DIR}/examples/gated.onnx)
  set_tests_properties(
    example.python.operator PROPERTIES FIXTURES_REQUIRED gated PASS_REGULAR_EXPRESSION
                                       "201326592 MACs, 0 unmodelled")
  add_test(NAME example.python.triton COMMAND Python::Interpreter
                                              ${PROJECT_SOURCE_DIR}/examples/python/triton_pruning.py)
  add_test(NAME example.python.calibrate COMMAND Python::Interpreter
                                                 ${PROJECT_SOURCE_DIR}/examples/python/calibrate.py)
  set_tests_properties(python example.python example.python.operator example.python.calibrate
                       example.python.triton
                       PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
  set_property(TEST python APPEND PROPERTY ENVIRONMENT ACME_PLUGIN=$<TARGET_FILE:acme>)
  set_tests_properties(
    example.python PROPERTIES PASS_REGULAR_EXPRESSION "RmsNorm: 830 cycles.*swish: 1507 cycles"
                              FAIL_REGULAR_EXPRESSION Traceback)
endif()
