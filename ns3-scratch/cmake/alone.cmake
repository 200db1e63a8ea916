# Outside an ns-3 tree: the ns-3 project's own wheel where there is one, or else the system's ns-3.

option(NS3SCHED_SYSTEM_NS3 "Use the system's ns-3 even where the wheel is available" OFF)
option(NS3SCHED_EXTRAS "Also build the examples and the C++ tests" OFF)
set(NS3SCHED_NS3_PREFIX "" CACHE PATH "An installed ns-3 to use, with include/ns3 inside")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
# Fused multiply-adds round differently, and an episode must be the same on every processor.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-plt)

function(ns3sched_unpack_wheel folder)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  message(STATUS "Fetching ns-3.44")
  # No Python of the wheel's is used, so any of its builds serves, and none of its dependencies.
  execute_process(
    COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps --only-binary=:all:
            --python-version=3.11 --platform=manylinux_2_28_x86_64 --dest=${folder} ns3==3.44.post0
    RESULT_VARIABLE failed
  )
  if(failed)
    message(FATAL_ERROR "pip could not fetch ns-3. To use the system's instead:\n"
                        "  sudo apt-get install libns3-dev\n"
                        "  export CMAKE_ARGS=-DNS3SCHED_SYSTEM_NS3=ON\n")
  endif()
  file(GLOB wheel ${folder}/*.whl)
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${folder}
       PATTERNS ns3/include/ns3 ns3/lib64 *.dist-info/licenses)
  file(REMOVE ${wheel})
  file(TOUCH ${folder}/complete)
endfunction()

if(NOT NS3SCHED_NS3_PREFIX AND NOT NS3SCHED_SYSTEM_NS3 AND CMAKE_SYSTEM_NAME STREQUAL "Linux"
   AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(NS3SCHED_WHEEL ${CMAKE_BINARY_DIR}/ns3-wheel)
  if(NOT EXISTS ${NS3SCHED_WHEEL}/complete)
    ns3sched_unpack_wheel(${NS3SCHED_WHEEL})
  endif()
  set(NS3SCHED_NS3_PREFIX ${NS3SCHED_WHEEL}/ns3)
endif()

# ns-3's own CMake package is broken in both the wheel and Debian, so its parts are found by name.
function(ns3sched_find_module module)
  find_library(NS3_LIBRARY_${module} NAMES ns3.44-${module} ns3-${module} NAMES_PER_DIR
               HINTS ${NS3SCHED_NS3_PREFIX}/lib64 ${NS3SCHED_NS3_PREFIX}/lib)
  if(NOT NS3_LIBRARY_${module})
    message(FATAL_ERROR "ns3sched needs ns-3, which is missing. On Debian or Ubuntu:\n"
                        "  sudo apt-get install libns3-dev\n")
  endif()
endfunction()

ns3sched_find_module(core)
ns3sched_find_module(network)
find_path(NS3_INCLUDE_DIR ns3/simulator.h HINTS ${NS3SCHED_NS3_PREFIX}/include REQUIRED)
add_library(ns3sched-ns3 INTERFACE)
target_include_directories(ns3sched-ns3 SYSTEM INTERFACE ${NS3_INCLUDE_DIR})
target_link_libraries(ns3sched-ns3 INTERFACE ${NS3_LIBRARY_network} ${NS3_LIBRARY_core})
target_compile_definitions(ns3sched-ns3 INTERFACE NS3_LOG_ENABLE)

function(ns3sched_add_program name)
  cmake_parse_arguments(PROGRAM "" "" "SOURCES;LIBRARIES;MODULES" ${ARGN})
  foreach(module ${PROGRAM_MODULES})
    ns3sched_find_module(${module})
    list(APPEND PROGRAM_LIBRARIES ${NS3_LIBRARY_${module}})
  endforeach()
  add_executable(${name} ${PROGRAM_SOURCES})
  target_link_libraries(${name} PRIVATE ${PROGRAM_LIBRARIES})
  # An RPATH, unlike a RUNPATH, also serves the libraries' own needs, and beats LD_LIBRARY_PATH.
  target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
endfunction()
