find_package(ONNX REQUIRED)
# Not the static ICU: its thread-local variables keep libhone from loading after PyTorch.
find_package(ICU REQUIRED COMPONENTS uc)
hone_library(graph PUBLIC hone_ops PRIVATE onnx_proto nlohmann_json::nlohmann_json ICU::uc)
# Two translation units build side by side.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP graph)
list(FILTER sources INCLUDE REGEX "/graph/sizes/")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP sizes)
set_target_properties(hone_graph PROPERTIES UNITY_BUILD_MODE GROUP)
