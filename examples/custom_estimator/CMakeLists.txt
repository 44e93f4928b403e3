cmake_minimum_required(VERSION 3.25)
project(custom_estimator LANGUAGES CXX)

if(VCOST_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(vcost GIT_REPOSITORY ${VCOST_GIT_URL} GIT_TAG ${VCOST_GIT_TAG})
  FetchContent_MakeAvailable(vcost)
elseif(NOT TARGET vcost::core)
  find_package(vcost REQUIRED)
endif()

add_executable(custom_estimator main.cpp)
target_link_libraries(custom_estimator PRIVATE vcost::core vcost::popnn)
