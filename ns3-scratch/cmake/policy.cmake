# The trained policies, which need nothing of ns-3, and the library through which Python uses them.

file(GLOB policy_sources CONFIGURE_DEPENDS policy/*.cc)
# An object library, since a linker would drop the networks, which register themselves.
add_library(ns3sched-policy OBJECT ${policy_sources})
set_target_properties(ns3sched-policy PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_STANDARD 17)
target_include_directories(ns3sched-policy PUBLIC policy)
target_include_directories(ns3sched-policy SYSTEM PRIVATE ${JSON_INCLUDE_DIR})
target_compile_options(ns3sched-policy PRIVATE -fno-semantic-interposition)

if(NS3SCHED_TOP_LEVEL)
  add_library(ns3sched-policy-binding MODULE policy/binding/policy-binding.cc)
  target_link_libraries(ns3sched-policy-binding PRIVATE ns3sched-policy)
  set_target_properties(ns3sched-policy-binding PROPERTIES OUTPUT_NAME ns3sched-policy)
  install(TARGETS ns3sched-policy-binding LIBRARY DESTINATION ns3sched/native)
endif()
if(NS3SCHED_TOP_LEVEL AND NS3SCHED_EXTRAS)
  add_subdirectory(policy/example)
endif()
