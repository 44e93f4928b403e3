# Clients of what vcost 0.3.0 added. What its manual shows must keep working, so edit them only to drop other names.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES C CXX)

find_package(vcost REQUIRED)

vcost_add_module(released_plugin LOADABLE plugin.cpp)

add_executable(released main.cpp)
target_link_libraries(released PRIVATE vcost::network vcost::gpu vcost::fit vcost::plugin)

add_executable(released_c client.c)
set_target_properties(released_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(released_c PRIVATE vcost::c)
