# What pip puts down, all of it in the package's folder. Only the target hone_wheel is built.
set(programs tunectl hone-server hone-worker hone-runner)
add_custom_target(hone_wheel)
add_dependencies(hone_wheel hone_python ${programs})

install(TARGETS ${programs} DESTINATION hone/bin COMPONENT python)
# A wheel holds no links, so the library's file has its soname.
set_property(TARGET hone PROPERTY VERSION)
install(TARGETS hone LIBRARY DESTINATION hone COMPONENT python NAMELINK_SKIP)
set_target_properties(hone_python PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS hone_python DESTINATION hone COMPONENT python)

# The module has a stable ABI from Python 3.12 on. The wheel has one more for each earlier Python.
set(HONE_OTHER_PYTHONS "" CACHE STRING "The interpreters to build further modules for")
export(TARGETS hone NAMESPACE Hone:: FILE HoneConfig.cmake)
include(ExternalProject)
foreach(python IN LISTS HONE_OTHER_PYTHONS)
  string(MD5 name ${python})
  set(folder ${PROJECT_BINARY_DIR}/pythons/${name})
  ExternalProject_Add(module_${name} DEPENDS hone BUILD_ALWAYS ON INSTALL_COMMAND ""
    SOURCE_DIR ${PROJECT_SOURCE_DIR}/client/python BINARY_DIR ${folder}
    CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER} -DCMAKE_UNITY_BUILD=ON
      -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON -DCMAKE_INSTALL_RPATH=$ORIGIN
      -DHone_DIR=${PROJECT_BINARY_DIR} -Dnanobind_DIR=${nanobind_DIR} -DPython_EXECUTABLE=${python})
  add_dependencies(hone_wheel module_${name})
  execute_process(OUTPUT_VARIABLE suffix OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND ${python} -c "import sysconfig; print(sysconfig.get_config_var('EXT_SUFFIX'))")
  install(FILES ${folder}/python/hone/_native${suffix} DESTINATION hone COMPONENT python)
endforeach()

set(HONE_LICENCES "" CACHE PATH "A folder with the licences of the libraries that the wheel takes in")
if(HONE_LICENCES)
  install(DIRECTORY ${HONE_LICENCES}/ DESTINATION hone/licences COMPONENT python)
endif()
