hone_program(hone-replay-space SOURCES main.cpp LINK hone_builtin hone_graph hone_kernel_file hone_tuner)
