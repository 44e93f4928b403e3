# A client of what vcost 0.2.0 added. Never edit it to follow a later release: it must keep working as it is.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES CXX)

find_package(vcost 0.2 REQUIRED COMPONENTS core model)

vcost_add_module(released_plugin LOADABLE plugin.cpp)

add_executable(released main.cpp)
target_link_libraries(released PRIVATE vcost::gpu vcost::systolic vcost::popsparse vcost::popfloat
                                       vcost::builtin vcost::model vcost::plugin)
