# Puts the Python package in python/ of the build. This folder is also a project of its own, which
# builds the package for one more Python: pass -DPython_EXECUTABLE=... -DHone_DIR=THE_MAIN_BUILD.
cmake_minimum_required(VERSION 3.25)
project(HonePython LANGUAGES CXX)
cmake_path(SET checkout NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Hone REQUIRED)
endif()
include(${checkout}/cmake/Nanobind.cmake)
if(NOT nanobind_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
# From Python 3.12 on, one module serves every later version.
nanobind_add_module(hone_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN hone ${sources})
target_compile_features(hone_python PRIVATE cxx_std_20)
target_include_directories(hone_python PRIVATE ${checkout})
target_link_libraries(hone_python PRIVATE Hone::hone)
# A RUNPATH would hide the interpreter's own search path. Under conda the system's older C++ runtime
# would then be loaded, and a PyTorch that is imported later would fail.
target_link_options(hone_python PRIVATE LINKER:--disable-new-dtags)
set(package ${CMAKE_BINARY_DIR}/python/hone)
set_target_properties(hone_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
if(NOT PROJECT_IS_TOP_LEVEL)
  hone_configure(hone_python)
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/hone hone/*.*)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/hone/${file} ${package}/${file} SYMBOLIC)
endforeach()

# PyTorch finds its backends by entry points, which pip would list.
file(CREATE_LINK ${checkout}/integrations/pytorch ${package}/torch SYMBOLIC)
file(COPY ${checkout}/integrations/hone_backend-0.dist-info DESTINATION ${CMAKE_BINARY_DIR}/python)
if(SKBUILD)
  install(DIRECTORY ${checkout}/integrations/pytorch/ DESTINATION hone/torch COMPONENT python
    PATTERN __pycache__ EXCLUDE)
endif()
