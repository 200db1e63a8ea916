# The bridge's messages: C++ classes, and the description from which Python makes its own.

file(GLOB protos CONFIGURE_DEPENDS protos/*.proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(message_sources ${generated}/ns3gym.pb.cc ${generated}/ns3sched.pb.cc)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${message_sources} ${generated}/messages.desc
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}/protos -I ${PROTOBUF_HEADERS}
          --cpp_out=${generated} --include_imports --descriptor_set_out=${generated}/messages.desc ${protos}
  DEPENDS ${protos} protobuf::protoc
  VERBATIM
)
add_library(ns3sched-messages STATIC ${message_sources})
target_include_directories(ns3sched-messages SYSTEM PUBLIC ${generated} ${CPPZMQ_INCLUDE_DIR})
target_link_libraries(ns3sched-messages PUBLIC protobuf::libprotobuf ${ZMQ_LIBRARY})
target_compile_options(ns3sched-messages PRIVATE -w)
