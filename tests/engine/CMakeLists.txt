hone_program(engine_probe SOURCES plain_attention.cpp plain_layers.cpp probe.cpp
  LINK hone_builtin hone_engine)
set_target_properties(engine_probe PROPERTIES ENABLE_EXPORTS ON)
hone_build_quickly(engine_probe)
add_subdirectory(compiler)
add_subdirectory(executor)
file(GLOB suites CONFIGURE_DEPENDS *_test.py)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  add_test(NAME engine_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${name})
  set_tests_properties(engine_${name} PROPERTIES TIMEOUT 900
    ENVIRONMENT HONE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
set_tests_properties(engine_gpu_test engine_saved_gpu_test engine_sizes_gpu_test
  engine_counted_gpu_test engine_fusions_gpu_test
  PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: there is no GPU")
foreach(suite run_test saved_test saved_gpu_test sizes_test decoding_test sizes_gpu_test
    counted_test counted_gpu_test boxes_test)
  hone_preload_sanitizer(engine_${suite})
endforeach()
