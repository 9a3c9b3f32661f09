# Only team*.c sees MPI, so only that is compiled again, for SimGrid's. The other layers are named
# as files, which leaves out the real MPI that they would bring.
find_path(SMPI_INCLUDE_DIR smpi/mpi.h)
find_library(SIMGRID_LIBRARY simgrid)
if(SMPI_INCLUDE_DIR AND SIMGRID_LIBRARY)
  set(layers ${PROJECT_SOURCE_DIR}/src)
  file(GLOB team_sources ${layers}/dist/team*.c)
  add_library(simulated MODULE EXCLUDE_FROM_ALL simulated.c fresh_memory.c ${team_sources}
                                                ${layers}/io/choices.c)
  target_include_directories(simulated PRIVATE ${layers}/dist ${layers}/io)
  target_include_directories(simulated SYSTEM PRIVATE ${SMPI_INCLUDE_DIR}/smpi)
  target_link_libraries(simulated PRIVATE $<TARGET_FILE:cakd_dist> cakd_core PkgConfig::JANSSON
                                          ${SIMGRID_LIBRARY})
  target_link_options(simulated PRIVATE LINKER:--wrap=madvise)
  add_dependencies(simulated cakd_dist)
  set_target_properties(simulated PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
endif()
