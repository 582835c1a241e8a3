find_package(tomlplusplus REQUIRED)
hone_library(kernel_file PUBLIC hone_authored
  PRIVATE hone_graph tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)
hone_build_quickly(hone_kernel_file)
