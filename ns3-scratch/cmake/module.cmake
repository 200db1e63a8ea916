# Under contrib/, the plugin is an ns-3 module, named after this folder. The bridge stays out of it:
# a tree links every module into every scratch program, and ns3-gym's defines the same messages.

file(GLOB module_headers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} model/*.h helper/*.h policy/*.h)
set(suites)
if(NOT "opengym" IN_LIST contrib_libs_to_build)
  file(GLOB suites CONFIGURE_DEPENDS test/*-test*.cc)
elseif(ENABLE_TESTS)
  # The tree's test runner would hold those messages twice, so the suites get a program of their own.
  set(extra_folders test)
endif()

build_lib(
  LIBNAME ${NS3SCHED_MODULE}
  SOURCE_FILES ${model_sources} ${helper_sources}
  HEADER_FILES ${module_headers}
  LIBRARIES_TO_LINK ${modules}
  TEST_SOURCES ${suites}
  IGNORE_PCH
)

set(library ${lib${NS3SCHED_MODULE}})
target_sources(${library} PRIVATE $<TARGET_OBJECTS:ns3sched-policy>)
target_link_libraries(ns3sched-plugin INTERFACE ${library})
# Older trees compile a module's sources in a target apart from its library.
if(TARGET ${library}-obj)
  ns3sched_unify(${library}-obj)
else()
  ns3sched_unify(${library})
endif()
if(suites AND TARGET "${test${NS3SCHED_MODULE}}")
  # Linking ns3sched-simulator would pass its objects on to the tree's test runner, a second time.
  target_sources(${test${NS3SCHED_MODULE}} PRIVATE $<TARGET_OBJECTS:ns3sched-gym>)
  target_link_libraries(${test${NS3SCHED_MODULE}} ns3sched-ns3 ns3sched-messages)
endif()
