# Puts the simulator inside the Python package, with the ns-3 libraries if they are the wheel's.

set(native ns3sched/native)
set(programs ns3sched)
if(TARGET ns3sched-lte)
  list(APPEND programs ns3sched-lte)
endif()
install(TARGETS ${programs} RUNTIME DESTINATION ${native})
install(FILES ${generated}/messages.desc DESTINATION ${native})
# An editable install reads the scenarios where they lie.
if(SKBUILD_STATE STREQUAL "wheel")
  install(DIRECTORY ../scenarios/ DESTINATION ns3sched/scenario/bundled)
endif()

if(NS3SCHED_WHEEL AND SKBUILD)
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  set(from ${NS3SCHED_NS3_PREFIX}/lib64)
  set(bundled ${CMAKE_CURRENT_BINARY_DIR}/bundled)
  file(MAKE_DIRECTORY ${bundled})
  # Some of these ask for GSL, which is GPL-3.0, and LTE for three more modules, but call nothing in them.
  get_filename_component(python_programs ${Python_EXECUTABLE} DIRECTORY)
  find_program(patchelf patchelf HINTS ${python_programs} NO_CACHE REQUIRED)
  file(GLOB removals RELATIVE ${from} ${from}/libgsl*)
  list(APPEND removals libns3.44-applications.so libns3.44-config-store.so libns3.44-csma.so)
  list(TRANSFORM removals PREPEND "--remove-needed;")
  foreach(module core network stats lte antenna bridge buildings fd-net-device internet mobility
                 point-to-point propagation spectrum traffic-control virtual-net-device)
    set(library libns3.44-${module}.so)
    execute_process(COMMAND ${patchelf} ${removals} --set-rpath $ORIGIN --output ${bundled}/${library} ${from}/${library}
                    COMMAND_ERROR_IS_FATAL ANY)
    install(FILES ${bundled}/${library} DESTINATION ${native}/lib)
  endforeach()
  file(GLOB sqlite_and_notices ${from}/libsqlite3* ${NS3SCHED_WHEEL}/*.dist-info/licenses/*)
  install(FILES ${sqlite_and_notices} DESTINATION ${native}/lib)
else()
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH TRUE)
endif()
