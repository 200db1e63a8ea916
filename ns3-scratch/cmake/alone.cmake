# Outside an ns-3 tree: the ns-3 project's own wheel where there is one, or else the system's ns-3.

option(NS3SCHED_SYSTEM_NS3 "Use the system's ns-3 even where the wheel is available" OFF)
option(NS3SCHED_EXTRAS "Also build the examples and the C++ tests" OFF)
set(NS3SCHED_NS3_PREFIX "" CACHE PATH "An installed ns-3 to use, or a tree's build/, with include/ns3 inside")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -fno-plt)

set(extra_folders)
if(NS3SCHED_EXTRAS)
  set(extra_folders examples test)
endif()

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
# A name may hold the release and the build profile, as in libns3.48-core-default.so.
if(NS3SCHED_NS3_PREFIX)
  set(prefix ${NS3SCHED_NS3_PREFIX})
  set(core)
  # A tree that was built in several profiles has them all side by side: the fastest is taken.
  foreach(profile -optimized "" -default -relwithdebinfo -minsizerel -debug)
    if(NOT core)
      file(GLOB core ${prefix}/lib*/libns3*-core${profile}.so ${prefix}/lib/*/libns3*-core${profile}.so)
    endif()
  endforeach()
  if(NOT core OR NOT EXISTS ${prefix}/include/ns3/simulator.h)
    message(FATAL_ERROR "NS3SCHED_NS3_PREFIX is ${prefix}, which must hold include/ns3 and "
                        "ns-3's shared libraries, such as lib/libns3.48-core.so")
  endif()
  list(SORT core COMPARE NATURAL)
  list(POP_BACK core core_library)
  set(ns3_headers ${prefix}/include)
else()
  find_library(NS3_SYSTEM_CORE ns3-core)
  find_path(NS3_SYSTEM_HEADERS ns3/simulator.h)
  if(NOT NS3_SYSTEM_CORE OR NOT NS3_SYSTEM_HEADERS)
    message(FATAL_ERROR "ns3sched needs ns-3, which is missing. On Debian or Ubuntu:\n"
                        "  sudo apt-get install libns3-dev\n"
                        "For one that you built yourself, set NS3SCHED_NS3_PREFIX.\n")
  endif()
  set(core_library ${NS3_SYSTEM_CORE})
  set(ns3_headers ${NS3_SYSTEM_HEADERS})
endif()
set(NS3SCHED_CORE_LIBRARY ${core_library} CACHE INTERNAL "")

# The modules' libraries, of the same release and profile as the core's, or nothing if one is missing.
function(ns3sched_find_modules result)
  set(libraries)
  foreach(module ${ARGN})
    string(REGEX REPLACE "-core([^/]*)$" "-${module}\\1" library ${NS3SCHED_CORE_LIBRARY})
    if(NOT EXISTS ${library})
      set(libraries)
      break()
    endif()
    list(APPEND libraries ${library})
  endforeach()
  set(${result} ${libraries} PARENT_SCOPE)
endfunction()

ns3sched_find_modules(modules network core)
if(NOT modules)
  message(FATAL_ERROR "This ns-3 lacks the module network, beside ${NS3SCHED_CORE_LIBRARY}")
endif()
target_link_libraries(ns3sched-ns3 INTERFACE ${modules})
target_include_directories(ns3sched-ns3 SYSTEM INTERFACE ${ns3_headers})
target_compile_definitions(ns3sched-ns3 INTERFACE NS3_LOG_ENABLE)
# The headers of ns-3.46 and later need C++23.
if(core_library MATCHES "libns3(-dev|\\.4[6-9]|\\.[5-9][0-9])[^/]*$")
  target_compile_features(ns3sched-ns3 INTERFACE cxx_std_23)
else()
  target_compile_features(ns3sched-ns3 INTERFACE cxx_std_20)
endif()

function(ns3sched_add_program name)
  cmake_parse_arguments(PROGRAM "" "" "SOURCES;LIBRARIES;MODULES" ${ARGN})
  ns3sched_find_modules(libraries ${PROGRAM_MODULES})
  if(PROGRAM_MODULES AND NOT libraries)
    message(FATAL_ERROR "${name} needs the modules ${PROGRAM_MODULES}, and this ns-3 lacks one")
  endif()
  add_executable(${name} ${PROGRAM_SOURCES})
  target_link_libraries(${name} PRIVATE ${PROGRAM_LIBRARIES} ${libraries})
  # An RPATH, unlike a RUNPATH, also serves the libraries' own needs, and beats LD_LIBRARY_PATH.
  target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
endfunction()
