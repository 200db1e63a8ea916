# Puts the simulator inside the Python package, with the ns-3 libraries if they are the wheel's.

set(native ns3sched/native)
install(TARGETS ns3sched RUNTIME DESTINATION ${native})
install(FILES ${generated}/messages.desc DESTINATION ${native})

if(NS3SCHED_WHEEL)
  set_target_properties(ns3sched PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  set(from ${NS3SCHED_NS3_PREFIX}/lib64)
  file(GLOB libraries ${from}/libns3.44-core.so ${from}/libns3.44-network.so
       ${from}/libns3.44-stats.so ${from}/libgsl* ${from}/libsqlite3*)
  file(GLOB licenses ${NS3SCHED_WHEEL}/*.dist-info/licenses/*)
  install(FILES ${libraries} ${licenses} DESTINATION ${native}/lib)
else()
  set_target_properties(ns3sched PROPERTIES INSTALL_RPATH_USE_LINK_PATH TRUE)
endif()
