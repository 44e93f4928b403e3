cmake_minimum_required(VERSION 3.25)
project(lowering LANGUAGES CXX)

if(NOT TARGET vcost::core)
  find_package(vcost REQUIRED)
endif()

add_executable(lowering main.cpp)
target_link_libraries(lowering PRIVATE vcost::model vcost::builtin)
