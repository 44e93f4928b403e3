cmake_minimum_required(VERSION 3.25)
project(machine LANGUAGES CXX)

if(NOT TARGET vcost::core)
  find_package(vcost REQUIRED)
endif()

vcost_add_module(vpu LOADABLE vpu.cpp)
