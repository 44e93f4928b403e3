cmake_minimum_required(VERSION 3.25)
project(compiler LANGUAGES CXX)

if(NOT TARGET vcost::core)
  find_package(vcost REQUIRED)
endif()

add_executable(compiler main.cpp)
target_link_libraries(compiler PRIVATE vcost::network vcost::gpu)
