find_package(SQLite3 3.37 REQUIRED)  # For STRICT tables.
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
hone_library(schedule_db PUBLIC hone_authored PRIVATE SQLite::SQLite3 PkgConfig::ZSTD)
hone_embed(hone_schedule_db schema_file schema/1.sql schema/2.sql)
