cmake_minimum_required(VERSION 3.13)
project(outside C CXX)

find_package(ferry 2.0 QUIET)
if(ferry_FOUND)
  message(FATAL_ERROR "ferry ${ferry_VERSION} passed for 2.0")
endif()
find_package(ferry 1.0 REQUIRED)

set(CMAKE_C_STANDARD 11)
add_executable(as_c round_trip.c)
target_link_libraries(as_c PRIVATE ferry::ferry)

configure_file(round_trip.c round_trip.cpp COPYONLY)
add_executable(as_cxx "${CMAKE_CURRENT_BINARY_DIR}/round_trip.cpp")
target_link_libraries(as_cxx PRIVATE ferry::ferry)

if(TARGET ferry::ferry_static)
  add_executable(as_static round_trip.c)
  target_link_libraries(as_static PRIVATE ferry::ferry_static)
endif()
