cmake_minimum_required(VERSION 3.21)
project(erasure LANGUAGES CXX)

add_subdirectory(../../ns3-scratch ns3sched)
ns3sched_add_program(erasure SOURCES erasure-model.cc LIBRARIES ns3sched-simulator)
