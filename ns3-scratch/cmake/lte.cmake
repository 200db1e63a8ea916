# The cell on ns-3's LTE, where ns-3 has that module. It gets a simulator of its own, since loading
# LTE's libraries would slow the start of every other model.

set(lte_modules lte spectrum propagation mobility)
ns3sched_find_modules(lte_libraries ${lte_modules})
if(NOT lte_libraries)
  message(STATUS "Leaving out ns3sched-lte, which needs the module lte")
  return()
endif()

file(GLOB lte_sources CONFIGURE_DEPENDS lte/*.cc)
set_source_files_properties(${lte_sources} PROPERTIES UNITY_GROUP lte)
add_library(ns3sched-lte-devices OBJECT ${lte_sources})
ns3sched_unify(ns3sched-lte-devices)
target_link_libraries(ns3sched-lte-devices PRIVATE ns3sched-ns3 ${lte_libraries})

# ns3sched-lte-stack: beside ns3sched-plugin or ns3sched-simulator, for a program of your own.
add_library(ns3sched-lte-stack INTERFACE)
ns3sched_link_objects(ns3sched-lte-stack ns3sched-lte-devices)
target_link_libraries(ns3sched-lte-stack INTERFACE ${lte_libraries})
if(NS3SCHED_WHEEL)
  # The wheel's LTE asks for config-store, which leaves GTK's symbols unresolved and is never called.
  target_link_options(ns3sched-lte-stack INTERFACE LINKER:--allow-shlib-undefined)
endif()

ns3sched_add_program(ns3sched-lte SOURCES $<TARGET_OBJECTS:ns3sched-main> LIBRARIES ns3sched-lte-stack ns3sched-simulator)
