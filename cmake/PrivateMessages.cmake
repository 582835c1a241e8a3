# Protobuf keeps one registry for a process, and aborts it when a file or a message is registered
# twice. Debian's static protobuf is not position independent, so libhone cannot have a registry of
# its own. Instead it has its own build of the messages, registered as libhone.hone.v1.* and
# libhone.onnx.*. Their C++ names, their headers, and their wire and JSON forms are the usual ones.
# The run-time library does the same, under another prefix.
if(CMAKE_SCRIPT_MODE_FILE)
  if(PRINTER)
    execute_process(COMMAND ${PRINTER} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  elseif(SOURCE)
    file(READ ${SOURCE} text)
  endif()
  if(DEFINED text)
    string(REGEX REPLACE "(^|\n)package " "\\1package ${PREFIX}." text "${text}")
    string(REGEX REPLACE "(\nimport [a-z ]*\")hone/" "\\1${PREFIX}/hone/" text "${text}")
    string(REGEX REPLACE "([ (])\\.(hone|onnx)\\." "\\1\\2." text "${text}")
  else()
    # The prefix goes from the code, and stays in the strings that describe the messages.
    file(READ ${GENERATED} text)
    string(REGEX REPLACE "(::|#include \")${PREFIX}(::|/)" "\\1" text "${text}")
    string(REGEX REPLACE "${PREFIX}_2f|namespace ${PREFIX} {|}  // namespace ${PREFIX}" ""
      text "${text}")
  endif()
  file(WRITE ${OUTPUT} "${text}")
  return()
endif()

function(hone_onnx_printer)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/private)
  find_package(ONNX REQUIRED)
  file(CONFIGURE OUTPUT ${out}/print_onnx.cpp CONTENT [[
// Prints the .proto file that the system's ONNX headers were made from, which is not installed.
#include <onnx/onnx_pb.h>
#include <iostream>
int main() { std::cout << onnx::ModelProto::descriptor()->file()->DebugString(); }
]])
  add_executable(print_onnx ${out}/print_onnx.cpp)
  target_link_libraries(print_onnx PRIVATE onnx_proto)
  set_target_properties(print_onnx PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${out})
endfunction()

# hone_private_messages(TARGET PREFIX protos...) makes objects of these files of the current folder,
# or of ONNX's. A library that links them takes nothing from hone_messages or onnx_proto. The prefix
# has only letters.
function(hone_private_messages target prefix)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  set(out ${CMAKE_CURRENT_BINARY_DIR}/private/${prefix})
  set(protos ${ARGN})
  set(rewrite ${CMAKE_COMMAND} -DPREFIX=${prefix})
  list(TRANSFORM protos PREPEND ${out}/${prefix}/ OUTPUT_VARIABLE renamed)

  foreach(proto IN LISTS protos)
    if(proto MATCHES "^onnx/")
      set(from -DPRINTER=$<TARGET_FILE:print_onnx>)
      set(origin print_onnx)
    else()
      set(origin ${CMAKE_CURRENT_SOURCE_DIR}/${proto})
      set(from -DSOURCE=${origin})
    endif()
    add_custom_command(OUTPUT ${out}/${prefix}/${proto} DEPENDS ${origin} ${script} VERBATIM
      COMMAND ${rewrite} ${from} -DOUTPUT=${out}/${prefix}/${proto} -P ${script})
    string(REGEX REPLACE "\\.proto$" ".pb.cc" code ${proto})
    add_custom_command(OUTPUT ${out}/${code} DEPENDS ${renamed} VERBATIM
      COMMAND protobuf::protoc -I ${out} --cpp_out=${out} ${prefix}/${proto}
      COMMAND ${rewrite} -DGENERATED=${out}/${prefix}/${code} -DOUTPUT=${out}/${code} -P ${script})
    list(APPEND sources ${out}/${code})
  endforeach()

  add_library(${target} OBJECT ${sources})
  target_link_libraries(${target} PRIVATE hone_messages onnx_proto)
  set_source_files_properties(${out}/onnx/onnx-ml.pb.cc PROPERTIES COMPILE_DEFINITIONS ONNX_API=)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  hone_build_quickly(${target})
endfunction()
