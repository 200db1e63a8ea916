ns3sched_add_program(own-scheduler SOURCES own-scheduler.cc LIBRARIES ns3sched-simulator)

ns3sched_add_program(udp-downlink
  SOURCES udp-downlink.cc LIBRARIES ns3sched-plugin MODULES applications flow-monitor internet)
