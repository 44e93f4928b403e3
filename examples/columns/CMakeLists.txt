cmake_minimum_required(VERSION 3.25)
project(columns LANGUAGES CXX)

if(NOT TARGET vcost::core)
  find_package(vcost REQUIRED)
endif()

add_executable(columns main.cpp)
target_link_libraries(columns PRIVATE vcost::core)
