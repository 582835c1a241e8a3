# hone_messages holds every message; hone_services holds the gRPC stubs of *_service.proto.
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
find_program(HONE_GRPC_PLUGIN grpc_cpp_plugin REQUIRED)

file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} hone/v1/*.proto
  grpc/health/v1/*.proto)
set(out ${CMAKE_CURRENT_BINARY_DIR})
foreach(proto IN LISTS protos)
  string(REGEX REPLACE "\\.proto$" "" stem ${out}/${proto})
  set(outputs ${stem}.pb.cc ${stem}.pb.h)
  set(flags --cpp_out=${out})
  list(APPEND message_sources ${stem}.pb.cc)
  if(proto MATCHES "_service\\.proto$")
    list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    list(APPEND flags --grpc_out=${out} --plugin=protoc-gen-grpc=${HONE_GRPC_PLUGIN})
    list(APPEND service_sources ${stem}.grpc.pb.cc)
  endif()
  add_custom_command(OUTPUT ${outputs}
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} ${flags} ${proto}
    DEPENDS ${proto} VERBATIM)
endforeach()

add_library(hone_messages STATIC ${message_sources})
target_include_directories(hone_messages SYSTEM PUBLIC ${out})
target_link_libraries(hone_messages PUBLIC protobuf::libprotobuf)
# protoc gives every file the same static names.
set_target_properties(hone_messages PROPERTIES UNITY_BUILD OFF)

list(FILTER protos INCLUDE REGEX "^hone/")
hone_onnx_printer()
hone_private_messages(hone_private_messages libhone ${protos} onnx/onnx-ml.proto)
list(FILTER protos INCLUDE REGEX "/(executable|recipe|values)\\.proto$")
hone_private_messages(hone_runtime_messages libhoneruntime ${protos})

if(service_sources)
  add_library(hone_services STATIC ${service_sources})
  target_link_libraries(hone_services PUBLIC hone_messages PkgConfig::GRPC)
endif()
