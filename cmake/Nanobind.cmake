# Finds Python, and the version of nanobind that pyproject.toml names. Debian 12 has no nanobind, so
# pip puts it in the build folder, unless nanobind_ROOT or pip's own build supplies it.

# The system's Python comes first: the installed package is for it, and it sees Debian's modules.
find_program(Python_EXECUTABLE python3 HINTS /usr/bin DOC "The Python to build the package for")
find_package(Python 3.10 COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
file(READ ${CMAKE_CURRENT_LIST_DIR}/../pyproject.toml pyproject)
string(REGEX MATCH "nanobind==([0-9.]+)" requirement "${pyproject}")
set(wanted nanobind ${CMAKE_MATCH_1} EXACT CONFIG QUIET)
set(download ${CMAKE_BINARY_DIR}/nanobind-${CMAKE_MATCH_1})

if(Python_FOUND)
  # CMake 3.25 lacks this target, and on Linux it is the same as the other.
  if(NOT TARGET Python::SABIModule)
    add_library(Python::SABIModule ALIAS Python::Module)
  endif()
  find_package(${wanted} HINTS ${download} ${Python_SITELIB})
  if(NOT nanobind_FOUND)
    execute_process(COMMAND ${Python_EXECUTABLE} -m pip install --quiet --no-deps --no-compile
      --disable-pip-version-check --retries 1 --target ${download} ${requirement}
      ERROR_VARIABLE complaint)
    find_package(${wanted} HINTS ${download})
  endif()
endif()

if(NOT nanobind_FOUND)
  string(CONCAT lack "The Python package needs Python 3.10 or later with its headers, and "
    "${requirement} from pip or -Dnanobind_ROOT=FOLDER.\n${complaint}")
  if(SKBUILD OR PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR "${lack}")
  endif()
  message(WARNING "Building without the Python package. ${lack}")
endif()
