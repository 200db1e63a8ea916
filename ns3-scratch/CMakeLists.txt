# Builds under an ns-3 tree's contrib/ or scratch/, and alone: for the Python package, or for a
# project that calls add_subdirectory on this folder.
if(TARGET ns3sched-simulator)
  message(STATUS "ns3sched is already part of this build")
  return()
endif()
if(NOT COMMAND build_exec)
  cmake_minimum_required(VERSION 3.21)
  project(ns3sched LANGUAGES CXX)
  set(NS3SCHED_ALONE TRUE)
  set(NS3SCHED_TOP_LEVEL ${PROJECT_IS_TOP_LEVEL})
endif()

# Fused multiply-adds round differently, and an episode must be the same on every processor.
add_compile_options(-ffp-contract=off)

# What everything that includes ns-3 is compiled with.
add_library(ns3sched-ns3 INTERFACE)
target_compile_options(ns3sched-ns3 INTERFACE -ffp-contract=off)
target_include_directories(ns3sched-ns3 INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

include(cmake/system-packages.cmake)
if(NS3SCHED_ALONE)
  include(cmake/alone.cmake)
else()
  # A tree reads this very file to learn which modules we need.
  set(modules ${libcore} ${libnetwork})
  include(cmake/in-tree.cmake)
endif()
include(cmake/messages.cmake)
include(cmake/policy.cmake)

# A module's headers are all "ns3/NAME.h", whichever folder holds them.
file(GLOB headers CONFIGURE_DEPENDS model/*.h helper/*.h gym/*.h lte/*.h policy/*.h)
foreach(header ${headers})
  get_filename_component(name ${header} NAME)
  file(CONFIGURE OUTPUT include/ns3/${name} CONTENT "#include \"${header}\"\n")
endforeach()
target_include_directories(ns3sched-ns3 INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)

# Compiles each folder of a target as one unit, which is five times faster and inlines across files.
function(ns3sched_unify target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()
foreach(layer model helper gym)
  file(GLOB ${layer}_sources CONFIGURE_DEPENDS ${layer}/*.cc)
  set_source_files_properties(${${layer}_sources} PROPERTIES UNITY_GROUP ${layer})
endforeach()

# Programs link every object file, since a linker drops from an archive whatever only registers itself.
function(ns3sched_link_objects target objects)
  target_link_libraries(${target} INTERFACE $<TARGET_OBJECTS:${objects}>)
  add_dependencies(${target} ${objects})
endfunction()

# ns3sched-plugin: the devices, schedulers and trained policies, for a program of your own.
add_library(ns3sched-plugin INTERFACE)
if(NS3SCHED_MODULE)
  include(cmake/module.cmake)
else()
  add_library(ns3sched-devices OBJECT ${model_sources} ${helper_sources})
  ns3sched_unify(ns3sched-devices)
  target_link_libraries(ns3sched-devices PRIVATE ns3sched-ns3)
  ns3sched_link_objects(ns3sched-plugin ns3sched-devices)
  ns3sched_link_objects(ns3sched-plugin ns3sched-policy)
endif()
target_link_libraries(ns3sched-plugin INTERFACE ns3sched-ns3)

add_library(ns3sched-gym OBJECT ${gym_sources})
ns3sched_unify(ns3sched-gym)
add_library(ns3sched-main OBJECT main.cc)
add_library(ns3sched-default-main STATIC $<TARGET_OBJECTS:ns3sched-main>)
foreach(target ns3sched-gym ns3sched-main ns3sched-default-main)
  target_link_libraries(${target} PRIVATE ns3sched-ns3 ns3sched-messages)
endforeach()

# ns3sched-simulator: the plugin with the worlds and the bridge. It has the simulator's entry point
# in an archive, which serves only a program that has none of its own.
add_library(ns3sched-simulator INTERFACE)
ns3sched_link_objects(ns3sched-simulator ns3sched-gym)
target_link_libraries(ns3sched-simulator INTERFACE ns3sched-default-main ns3sched-plugin ns3sched-messages)

set(program ns3sched)
if(NS3SCHED_MODULE)
  set(program ns3sched-sim) # the module's library may have the shorter name
endif()
ns3sched_add_program(${program} SOURCES $<TARGET_OBJECTS:ns3sched-main> LIBRARIES ns3sched-simulator)
include(cmake/lte.cmake)

foreach(folder ${extra_folders})
  add_subdirectory(${folder})
endforeach()
if(NS3SCHED_TOP_LEVEL)
  include(cmake/install.cmake)
  # The checkout's example projects share this build, so that the tests need not compile it again.
  if(NS3SCHED_EXTRAS)
    file(GLOB projects CONFIGURE_DEPENDS ../examples/*/CMakeLists.txt)
    foreach(project ${projects})
      get_filename_component(folder ${project} DIRECTORY)
      get_filename_component(name ${folder} NAME)
      add_subdirectory(${folder} projects/${name})
    endforeach()
  endif()
endif()
