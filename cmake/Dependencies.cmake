# What several folders share. A library that one folder uses is found in that folder.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(Protobuf REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)

# Only headers are taken from the CUDA toolkit: its libraries are opened at run time.
find_path(HONE_CUDA_INCLUDE_DIR cuda.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
option(HONE_WITH_CUDA "Build the CUDA device when the toolkit's headers are found" ON)
add_library(hone_cuda_headers INTERFACE)
if(HONE_WITH_CUDA AND HONE_CUDA_INCLUDE_DIR)
  set(HONE_HAS_CUDA ON)
  target_include_directories(hone_cuda_headers SYSTEM INTERFACE ${HONE_CUDA_INCLUDE_DIR})
  target_compile_definitions(hone_cuda_headers INTERFACE HONE_HAS_CUDA)
else()
  set(HONE_HAS_CUDA OFF)
  message(NOTICE "Building without CUDA: cuda.h was not found (set CUDA_HOME), or HONE_WITH_CUDA is off")
endif()

find_program(HONE_CCACHE ccache)
if(HONE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${HONE_CCACHE})
endif()
find_program(HONE_MOLD mold)
if(HONE_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
# Every program links the same large libraries, and the wheel has a size limit.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--as-needed LINKER:--gc-sections)
