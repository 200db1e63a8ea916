# Under contrib/ or scratch/, the ns-3 tree supplies the libraries, the compiler's flags and `./ns3 run`.

target_link_libraries(ns3sched-ns3 INTERFACE ${modules})

set(extra_folders)
file(RELATIVE_PATH place ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
if(place MATCHES "^scratch/")
  # Up to ns-3.40 a tree enters every nested scratch folder by itself.
  file(STRINGS ${PROJECT_SOURCE_DIR}/scratch/CMakeLists.txt tree_enters_folders REGEX GLOB_RECURSE)
  if(NOT tree_enters_folders)
    set(extra_folders examples test)
  endif()
else()
  get_filename_component(NS3SCHED_MODULE ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

# The modules' libraries, or nothing if the tree was configured without one of them.
function(ns3sched_find_modules result)
  set(libraries)
  foreach(module ${ARGN})
    if(NOT TARGET "${lib${module}}")
      set(libraries)
      break()
    endif()
    list(APPEND libraries ${lib${module}})
  endforeach()
  set(${result} ${libraries} PARENT_SCOPE)
endfunction()

function(ns3sched_add_program name)
  cmake_parse_arguments(PROGRAM "" "" "SOURCES;LIBRARIES;MODULES" ${ARGN})
  ns3sched_find_modules(libraries ${PROGRAM_MODULES})
  if(PROGRAM_MODULES AND NOT libraries)
    message(STATUS "Leaving out ${name}, which needs the modules ${PROGRAM_MODULES}")
    return()
  endif()
  # `./ns3 run` expects the folder in a target's name wherever the path holds the word "scratch".
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(naming)
  if(folder MATCHES "scratch")
    string(REPLACE "/" "_" prefix "${folder}_")
    set(naming EXECNAME_PREFIX ${prefix})
  endif()
  build_exec(
    EXECNAME ${name} ${naming}
    SOURCE_FILES ${PROGRAM_SOURCES}
    LIBRARIES_TO_LINK ${PROGRAM_LIBRARIES} ${libraries}
    EXECUTABLE_DIRECTORY_PATH ${CMAKE_OUTPUT_DIRECTORY}/${folder}
    IGNORE_PCH
  )
endfunction()
