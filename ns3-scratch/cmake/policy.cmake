# The trained policies, which need nothing of ns-3, and the library through which Python uses them.

set(policy ${CMAKE_CURRENT_LIST_DIR}/../policy)
file(GLOB sources CONFIGURE_DEPENDS ${policy}/*.cc)
# An object library, since a linker would drop the networks, which register themselves.
add_library(ns3sched-policy OBJECT ${sources})
set_target_properties(ns3sched-policy PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(ns3sched-policy PUBLIC ${policy})
# Fused multiply-adds round differently, and a policy must choose the same on every processor.
target_compile_options(ns3sched-policy PRIVATE -ffp-contract=off)
