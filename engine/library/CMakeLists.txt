hone_library(engine_library PUBLIC hone_engine_executor hone_boundary PRIVATE hone_vendors)

# libhone_runtime.so loads saved engines and runs them, and can do nothing else.
add_library(hone_runtime_library SHARED $<TARGET_OBJECTS:hone_engine_library>
  $<TARGET_OBJECTS:hone_boundary> $<TARGET_OBJECTS:hone_runtime_messages>)
add_library(Hone::runtime ALIAS hone_runtime_library)
target_link_libraries(hone_runtime_library PRIVATE hone_engine_library)
target_include_directories(hone_runtime_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/client/include> $<INSTALL_INTERFACE:include>)
# Its messages stay in protobuf's registry, so it is never unloaded.
target_link_options(hone_runtime_library PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(hone_runtime_library PROPERTIES OUTPUT_NAME hone_runtime EXPORT_NAME runtime
  VERSION 1.${PROJECT_VERSION} SOVERSION 1 LINKER_LANGUAGE CXX
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
