hone_library(ops PUBLIC hone_workload)
file(GLOB references CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */reference.h)
hone_embed(hone_ops reference_file ${references} linear/activations.h linear/job.h linear/squares.h)
# A reference is too slow to test with on the CPU unless it is optimised.
file(GLOB reference_code CONFIGURE_DEPENDS */reference.cpp)
set_source_files_properties(${reference_code} PROPERTIES COMPILE_OPTIONS -O2)
