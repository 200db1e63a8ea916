add_executable(base-station base-station.cc)
target_link_libraries(base-station PRIVATE ns3sched-policy)
set_target_properties(base-station PROPERTIES CXX_STANDARD 17)
