ns3sched_add_program(ns3sched-tests
  SOURCES runner.cc channel-test.cc device-test.cc traffic-test.cc world-test.cc LIBRARIES ns3sched-simulator)

if(TARGET ns3sched-lte-stack)
  ns3sched_add_program(lte-rates SOURCES lte-rates.cc LIBRARIES ns3sched-lte-stack ns3sched-plugin)
endif()
