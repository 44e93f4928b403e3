# A client of what vcost 0.2.0 added. What its manual shows must keep working, so edit it only to drop other names.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES CXX)

find_package(vcost 0.2 REQUIRED COMPONENTS core model)

vcost_add_module(released_plugin LOADABLE plugin.cpp)

add_executable(released main.cpp)
target_link_libraries(released PRIVATE vcost::gpu vcost::systolic vcost::popsparse vcost::popfloat
                                       vcost::builtin vcost::model vcost::plugin)
