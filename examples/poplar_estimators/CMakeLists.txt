cmake_minimum_required(VERSION 3.25)
project(poplar_estimators LANGUAGES CXX)

if(NOT TARGET vcost::poplar_compat)
  find_package(vcost REQUIRED COMPONENTS poplar_compat)
endif()

add_executable(poplar_estimators main.cpp estimators.cpp)
target_link_libraries(poplar_estimators PRIVATE vcost::poplar_compat)

# For PopLibs' own estimator files, which include headers of the same names as the adapter's.
if(POPLIBS_DIR)
  target_include_directories(
    poplar_estimators PRIVATE $<TARGET_PROPERTY:vcost::poplar_compat,INTERFACE_INCLUDE_DIRECTORIES>
                              ${STUBS_DIR} ${POPLIBS_DIR}/include)
endif()
