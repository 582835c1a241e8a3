pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)
hone_library(authored PUBLIC hone_catalogue PRIVATE PkgConfig::MUPARSER)
hone_embed(hone_authored authored_file files/parameter_checks.inc)
