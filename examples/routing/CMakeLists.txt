cmake_minimum_required(VERSION 3.22)
project(routing LANGUAGES CXX)

find_package(tailwise REQUIRED)
add_executable(routing routing.cpp)
target_link_libraries(routing PRIVATE tailwise::tailwise)
