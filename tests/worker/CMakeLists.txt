# The tests under any_device/ run here on the CPU, and in test_gpu on a GPU.
add_library(hone_device_tests OBJECT
  any_device/lab.cpp any_device/planted.cpp any_device/planted_test.cpp any_device/attention_test.cpp
  any_device/non_finite_test.cpp any_device/norm_test.cpp any_device/random_configs_test.cpp
  any_device/ranges_test.cpp)
hone_configure(hone_device_tests)
target_compile_options(hone_device_tests PRIVATE -O0)
target_link_libraries(hone_device_tests PUBLIC hone_worker hone_builtin hone_test_main)

hone_test(worker hone_device_tests hone_sweep)
add_dependencies(test_worker hone-runner)
add_subdirectory(daemon)
