add_subdirectory(executor)
add_subdirectory(library)
add_subdirectory(compiler)
hone_library(engine PUBLIC hone_engine_compiler hone_engine_library hone_client PRIVATE hone_vendors
  EXCLUDE "^(compiler|executor|library)/")
hone_build_quickly(hone_engine hone_engine_compiler)

# libhone.so has the functions of hone/engine.h too.
target_sources(hone PRIVATE $<TARGET_OBJECTS:hone_engine> $<TARGET_OBJECTS:hone_engine_library>)
target_link_libraries(hone PRIVATE hone_engine)
