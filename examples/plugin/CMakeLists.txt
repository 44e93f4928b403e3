cmake_minimum_required(VERSION 3.25)
project(plugin LANGUAGES CXX)

if(NOT TARGET vcost::core)
  find_package(vcost REQUIRED)
endif()

vcost_add_module(acme LOADABLE acme.cpp activations.cpp matmul.cpp operator.cpp)
vcost_add_module(acme_static STATIC acme.cpp activations.cpp matmul.cpp operator.cpp)

add_executable(plugin_host host.cpp)
target_link_libraries(plugin_host PRIVATE acme_static vcost::plugin vcost::popnn)
