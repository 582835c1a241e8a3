# What the C functions of both shared libraries need.
add_library(hone_boundary STATIC c_boundary.cpp forking.cpp turns.cpp)
hone_configure(hone_boundary)
target_link_libraries(hone_boundary PUBLIC hone_runtime)
target_include_directories(hone_boundary PUBLIC include)

# Hone's own programs link hone_client. Others get libhone.so, which shows only the C functions.
hone_library(client PUBLIC hone_boundary hone_compiler hone_schedule_db
  PRIVATE hone_builtin hone_graph hone_kernel_file hone_rpc
  EXCLUDE "^(python/|(c_boundary|forking|turns)\\.cpp$)")
hone_build_quickly(hone_client)

add_library(hone SHARED $<TARGET_OBJECTS:hone_boundary> $<TARGET_OBJECTS:hone_client>
  $<TARGET_OBJECTS:hone_private_messages>)
add_library(Hone::hone ALIAS hone)
target_link_libraries(hone PRIVATE hone_client)
target_include_directories(hone INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_options(hone PRIVATE LINKER:--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The interface only grows, so the soname stays. gRPC's threads forbid unloading.
target_link_options(hone PRIVATE LINKER:-z,nodelete)
set_target_properties(hone PROPERTIES VERSION 1.${PROJECT_VERSION} SOVERSION 1 LINKER_LANGUAGE CXX
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
