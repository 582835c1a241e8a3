# XGBoost's own CMake package is broken on Debian 12.
pkg_check_modules(XGBOOST REQUIRED IMPORTED_TARGET xgboost)
hone_library(tuner PUBLIC hone_catalogue PRIVATE PkgConfig::XGBOOST)
hone_embed(hone_tuner prior_file prior/trials.csv)
find_package(Eigen3 REQUIRED NO_MODULE)
target_link_libraries(hone_tuner PRIVATE Eigen3::Eigen)
# These are too slow to test with unless they are optimised.
set_source_files_properties(fitting.cpp gaussian_process.cpp knob_features.cpp knob_strategy.cpp
  PROPERTIES COMPILE_OPTIONS -O2)
