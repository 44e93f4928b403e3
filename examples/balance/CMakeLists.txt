cmake_minimum_required(VERSION 3.25)
project(balance LANGUAGES CXX)

if(NOT TARGET vcost::core)
  find_package(vcost REQUIRED)
endif()

add_executable(balance main.cpp)
target_link_libraries(balance PRIVATE vcost::planner vcost::popops vcost::popnn vcost::poplin)
