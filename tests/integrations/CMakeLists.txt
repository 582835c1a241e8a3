# ONNX Runtime is installed with the engine's tools.
add_test(NAME onnxruntime_provider COMMAND ${PROJECT_SOURCE_DIR}/tests/engine/run provider_test)
set(variables HONE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/onnxruntime
  HONE_ONNXRUNTIME_INCLUDE_DIR=${HONE_ONNXRUNTIME_INCLUDE_DIR})
set_tests_properties(onnxruntime_provider PROPERTIES TIMEOUT 900 ENVIRONMENT "${variables}"
  SKIP_REGULAR_EXPRESSION "SKIPPED: Hone was built without")
hone_preload_sanitizer(onnxruntime_provider)
add_subdirectory(pytorch)
