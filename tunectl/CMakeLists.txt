hone_library(tunectl
  PUBLIC hone_client hone_graph hone_kernel_file hone_report CLI11::CLI11
  PRIVATE hone_access hone_dashboard_page hone_engine hone_export hone_pack hone_worker)
hone_build_quickly(hone_tunectl)
hone_embed(hone_tunectl converter_file flags/from_tensorflow.py)
hone_program(tunectl SOURCES main.cpp LINK hone_tunectl hone_builtin)
# `submit` starts these from its own folder.
add_dependencies(tunectl hone-server hone-worker)
file(GLOB starter CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/kernels/softmax/*)
hone_embed(hone_tunectl starter_file ${starter})
