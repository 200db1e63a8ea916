# Puts the simulator inside the Python package, with the ns-3 libraries if they are the wheel's.

set(native ns3sched/native)
install(TARGETS ns3sched RUNTIME DESTINATION ${native})
install(FILES ${generated}/messages.desc DESTINATION ${native})
# An editable install reads the scenarios where they lie.
if(SKBUILD_STATE STREQUAL "wheel")
  install(DIRECTORY ../scenarios/ DESTINATION ns3sched/scenario/bundled)
endif()

if(NS3SCHED_WHEEL AND SKBUILD)
  set_target_properties(ns3sched PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  set(from ${NS3SCHED_NS3_PREFIX}/lib64)
  set(bundled ${CMAKE_CURRENT_BINARY_DIR}/bundled)
  file(MAKE_DIRECTORY ${bundled})
  # These three ask for GSL, which is GPL-3.0, but call nothing in it.
  get_filename_component(python_programs ${Python_EXECUTABLE} DIRECTORY)
  find_program(patchelf patchelf HINTS ${python_programs} NO_CACHE REQUIRED)
  file(GLOB removals RELATIVE ${from} ${from}/libgsl*)
  list(TRANSFORM removals PREPEND "--remove-needed;")
  foreach(module core network stats)
    set(library libns3.44-${module}.so)
    execute_process(COMMAND ${patchelf} ${removals} --output ${bundled}/${library} ${from}/${library}
                    COMMAND_ERROR_IS_FATAL ANY)
    install(FILES ${bundled}/${library} DESTINATION ${native}/lib)
  endforeach()
  file(GLOB sqlite_and_notices ${from}/libsqlite3* ${NS3SCHED_WHEEL}/*.dist-info/licenses/*)
  install(FILES ${sqlite_and_notices} DESTINATION ${native}/lib)
else()
  set_target_properties(ns3sched PROPERTIES INSTALL_RPATH_USE_LINK_PATH TRUE)
endif()
