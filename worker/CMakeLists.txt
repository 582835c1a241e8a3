set(left_out "^daemon/")
if(NOT HONE_HAS_CUDA)
  string(APPEND left_out "|/cuda/")
endif()
hone_library(worker PUBLIC hone_runtime PRIVATE hone_templates spdlog::spdlog
  EXCLUDE ${left_out})
hone_embed(hone_worker harness_source
  kernels/values.h kernels/reference.h kernels/inspection.h kernels/entries.cuh)
# The CPU's reference is too slow to test with unless it is optimised.
set_source_files_properties(harness/cpu_rig.cpp PROPERTIES COMPILE_OPTIONS -O2)

hone_program(hone-runner SOURCES runner/main.cpp LINK hone_worker)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/daemon/CMakeLists.txt)
  add_subdirectory(daemon)
endif()
