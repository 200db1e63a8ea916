# Under scratch/, the ns-3 tree supplies the libraries, the compiler's flags and `./ns3 run`.

add_library(ns3sched-ns3 INTERFACE)
target_link_libraries(ns3sched-ns3 INTERFACE ${libcore} ${libnetwork})

# A program is left out if the tree was configured without one of its MODULES.
function(ns3sched_add_program name)
  cmake_parse_arguments(PROGRAM "" "" "SOURCES;LIBRARIES;MODULES" ${ARGN})
  foreach(module ${PROGRAM_MODULES})
    if(NOT TARGET "${lib${module}}")
      return()
    endif()
    list(APPEND PROGRAM_LIBRARIES ${lib${module}})
  endforeach()
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" prefix "${folder}_")
  build_exec(
    EXECNAME ${name}
    EXECNAME_PREFIX ${prefix}
    SOURCE_FILES ${PROGRAM_SOURCES}
    LIBRARIES_TO_LINK ${PROGRAM_LIBRARIES}
    EXECUTABLE_DIRECTORY_PATH ${CMAKE_OUTPUT_DIRECTORY}/${folder}
    IGNORE_PCH
  )
endfunction()

# The tree enters every subfolder after this one, from a scope that has none of these variables.
set_property(TARGET protobuf::libprotobuf PROPERTY IMPORTED_GLOBAL TRUE)
