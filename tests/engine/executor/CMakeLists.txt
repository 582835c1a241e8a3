hone_test(engine_executor hone_engine_executor hone_compiler)
hone_program(run_saved SOURCES ${PROJECT_SOURCE_DIR}/examples/runtime/run_saved.c LINK Hone::runtime)
hone_program(decode_saved SOURCES threads/decode_saved.cpp LINK Hone::runtime)
