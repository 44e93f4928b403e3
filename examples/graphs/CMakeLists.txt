cmake_minimum_required(VERSION 3.25)
project(graphs LANGUAGES CXX)

if(NOT TARGET vcost::core)
  find_package(vcost REQUIRED)
endif()

add_executable(graphs main.cpp)
target_link_libraries(graphs PRIVATE vcost::network vcost::gpu)
