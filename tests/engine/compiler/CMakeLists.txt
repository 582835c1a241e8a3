find_package(ONNX REQUIRED)
hone_test(engine_compiler hone_engine_compiler hone_builtin onnx onnx_proto)
target_sources(test_engine_compiler PRIVATE ${PROJECT_SOURCE_DIR}/tests/graph/models.cpp)
