# Builds alone, for the Python package, and also when copied under an ns-3 tree's scratch/.
if(NOT COMMAND build_exec)
  cmake_minimum_required(VERSION 3.20)
  project(ns3sched LANGUAGES CXX)
  set(NS3SCHED_ALONE TRUE)
endif()

include(cmake/system-packages.cmake)
if(NS3SCHED_ALONE)
  include(cmake/alone.cmake)
else()
  include(cmake/in-tree.cmake)
endif()

set(protos ${CMAKE_CURRENT_SOURCE_DIR}/protos/ns3gym.proto
           ${CMAKE_CURRENT_SOURCE_DIR}/protos/ns3sched.proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/ns3gym.pb.cc ${generated}/ns3sched.pb.cc ${generated}/messages.desc
  COMMAND ${Protobuf_PROTOC_EXECUTABLE} -I ${CMAKE_CURRENT_SOURCE_DIR}/protos
          -I ${Protobuf_INCLUDE_DIR} --cpp_out=${generated} --include_imports
          --descriptor_set_out=${generated}/messages.desc ${protos}
  DEPENDS ${protos}
)
add_library(ns3sched-messages STATIC ${generated}/ns3gym.pb.cc ${generated}/ns3sched.pb.cc)
target_include_directories(ns3sched-messages SYSTEM PUBLIC ${generated} ${CPPZMQ_INCLUDE_DIR})
target_link_libraries(ns3sched-messages PUBLIC protobuf::libprotobuf ${ZMQ_LIBRARY})
target_compile_options(ns3sched-messages PRIVATE -w)

# A module's headers are all "ns3/NAME.h", whichever folder holds them.
file(GLOB headers CONFIGURE_DEPENDS model/*.h helper/*.h gym/*.h policy/*.h)
foreach(header ${headers})
  get_filename_component(name ${header} NAME)
  file(CONFIGURE OUTPUT include/ns3/${name} CONTENT "#include \"${header}\"\n")
endforeach()
target_include_directories(ns3sched-ns3 INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)

include(cmake/policy.cmake)

# Object libraries, since a linker would drop the schedulers that only a TypeId's name refers to.
foreach(layer model helper gym)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cc)
  add_library(ns3sched-${layer} OBJECT ${sources})
  # One unit for each layer builds five times faster, and inlines across files.
  set_target_properties(ns3sched-${layer} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(ns3sched-${layer} PUBLIC ns3sched-ns3)
endforeach()
target_link_libraries(ns3sched-gym PUBLIC ns3sched-messages)
add_library(ns3sched-main OBJECT main.cc)
target_link_libraries(ns3sched-main PUBLIC ns3sched-ns3 ns3sched-messages)

# What a program links to use the devices, and what it links to be the whole simulator.
add_library(ns3sched-plugin INTERFACE)
target_link_libraries(ns3sched-plugin INTERFACE ns3sched-ns3
  $<TARGET_OBJECTS:ns3sched-model> $<TARGET_OBJECTS:ns3sched-helper>)
target_include_directories(ns3sched-plugin INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
add_dependencies(ns3sched-plugin ns3sched-model ns3sched-helper)
add_library(ns3sched-simulator INTERFACE)
target_link_libraries(ns3sched-simulator INTERFACE $<TARGET_OBJECTS:ns3sched-gym>
  ns3sched-plugin ns3sched-messages)
add_dependencies(ns3sched-simulator ns3sched-gym)

ns3sched_add_program(ns3sched SOURCES $<TARGET_OBJECTS:ns3sched-main> LIBRARIES ns3sched-simulator)

# An ns-3 tree finds these two folders by itself.
if(NS3SCHED_ALONE)
  if(NS3SCHED_EXTRAS)
    add_subdirectory(examples)
    add_subdirectory(test)
  endif()
  include(cmake/install.cmake)
endif()
