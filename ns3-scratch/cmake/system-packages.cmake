# Finds ZeroMQ and protobuf, or names the command that installs them.

find_library(ZMQ_LIBRARY zmq)
find_path(CPPZMQ_INCLUDE_DIR zmq.hpp)
find_package(Protobuf QUIET)

set(missing)
if(NOT ZMQ_LIBRARY)
  list(APPEND missing libzmq3-dev)
endif()
if(NOT CPPZMQ_INCLUDE_DIR)
  list(APPEND missing cppzmq-dev)
endif()
if(NOT Protobuf_FOUND)
  list(APPEND missing libprotobuf-dev)
endif()
if(NOT Protobuf_PROTOC_EXECUTABLE)
  list(APPEND missing protobuf-compiler)
endif()
if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "ns3sched needs system packages that are missing. On Debian or Ubuntu:\n"
                      "  sudo apt-get install ${missing}\n")
endif()
