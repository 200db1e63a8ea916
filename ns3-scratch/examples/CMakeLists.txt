ns3sched_add_program(own-scheduler SOURCES own-scheduler.cc LIBRARIES ns3sched-simulator)

ns3sched_add_program(udp-downlink
  SOURCES udp-downlink.cc LIBRARIES ns3sched-plugin MODULES applications flow-monitor internet)

if(TARGET ns3sched-lte-stack)
  ns3sched_add_program(lte-epc
    SOURCES lte-epc.cc LIBRARIES ns3sched-lte-stack ns3sched-plugin
    MODULES applications flow-monitor internet point-to-point)
endif()
