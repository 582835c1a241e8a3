cmake_minimum_required(VERSION 3.18)
project(HoneRuntimeExample LANGUAGES C)

find_package(Hone 0.1 REQUIRED)

add_executable(run_saved run_saved.c)
target_link_libraries(run_saved PRIVATE Hone::runtime)
