cmake_minimum_required(VERSION 3.25)
project(first LANGUAGES CXX)

if(NOT TARGET vcost::core)
  find_package(vcost REQUIRED)
endif()

add_executable(first main.cpp)
target_link_libraries(first PRIVATE vcost::builtin)
