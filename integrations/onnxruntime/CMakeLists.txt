# The provider is part of libhone. It needs only ONNX Runtime's headers, and works with their version
# and all later ones. Debian has none, so a conda client puts conda-forge's in the build folder.
set(download ${CMAKE_BINARY_DIR}/onnxruntime-headers)
set(search HONE_ONNXRUNTIME_INCLUDE_DIR onnxruntime_ep_c_api.h HINTS ${download}/include
  PATH_SUFFIXES onnxruntime onnxruntime/core/session DOC "The headers of ONNX Runtime 1.24 or later")
find_path(${search})
find_program(HONE_CONDA NAMES micromamba mamba conda)
if(NOT HONE_ONNXRUNTIME_INCLUDE_DIR AND HONE_CONDA)
  execute_process(COMMAND ${HONE_CONDA} create --quiet --yes --no-deps --channel conda-forge
    --prefix ${download} onnxruntime-cpp=1.24.*=*cpu OUTPUT_QUIET)
  find_path(${search})
endif()
if(NOT HONE_ONNXRUNTIME_INCLUDE_DIR)
  message(NOTICE "Building without the ONNX Runtime provider: its headers were not found. "
    "Install micromamba, or set HONE_ONNXRUNTIME_INCLUDE_DIR")
  return()
endif()

find_package(ONNX REQUIRED)
hone_library(onnxruntime PRIVATE hone_engine hone_vendors onnx_proto)
target_include_directories(hone_onnxruntime SYSTEM PRIVATE ${HONE_ONNXRUNTIME_INCLUDE_DIR})
hone_build_quickly(hone_onnxruntime)
target_sources(hone PRIVATE $<TARGET_OBJECTS:hone_onnxruntime>)
