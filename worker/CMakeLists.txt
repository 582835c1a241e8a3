set(left_out "^daemon/")
if(NOT HONE_HAS_CUDA)
  string(APPEND left_out "|/cuda/")
endif()
hone_library(worker PUBLIC hone_authored hone_compiler PRIVATE spdlog::spdlog
  EXCLUDE ${left_out})
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(messages ${generated}/worker/runner/runner.pb)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${messages}.cc ${messages}.h
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} -I ${PROJECT_SOURCE_DIR}/proto
    --cpp_out=${generated} worker/runner/runner.proto
  DEPENDS runner/runner.proto VERBATIM)
add_library(hone_runner_messages STATIC ${messages}.cc)
target_include_directories(hone_runner_messages SYSTEM PUBLIC ${generated})
target_link_libraries(hone_runner_messages PUBLIC hone_messages)
target_link_libraries(hone_worker PRIVATE hone_runner_messages)
hone_embed(hone_worker harness_source kernels/inspection.h kernels/entries.cuh
  kernels/other_layer.cuh)
# The CPU's harness is too slow to test with unless it is optimised.
set_source_files_properties(harness/cpu_rig.cpp harness/host_answers.cpp
  PROPERTIES COMPILE_OPTIONS -O2)

hone_program(hone-runner SOURCES runner/main.cpp LINK hone_worker hone_builtin)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/daemon/CMakeLists.txt)
  add_subdirectory(daemon)
endif()
