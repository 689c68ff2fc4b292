add_library(tug_sidecar STATIC
  address.c
  change.c
  choice.c
  condenser.c
  config.c
  connection.c
  control.c
  crew.c
  document.c
  group.c
  helm.c
  keys.c
  master.c
  observers.c
  outlet.c
  replay.c
  report.c
  roster.c
  session.c
  steering.c
  store.c
  system.c
  table.c
  vigil.c
  clients/distance.c
  clients/force.c
  clients/plugin.c
  clients/position.c
  clients/restraint.c
  clients/restraint_centers.c
  clients/restraint_terms.c
  clients/remote.c
  clients/remote_address.c
  clients/remote_keys.c
  clients/remote_port.c
  clients/remote_talk.c
  clients/smd.c
  clients/smd_course.c
  clients/smd_reference.c
  clients/smd_state.c
  clients/stream.c
  clients/stream_files.c
  clients/stream_publisher.c
  clients/stream_settings.c
  clients/stream_structure.c
  clients/stream_view.c
  clients/types.c
  clients/wall.c
  imd/pushes.c
  imd/queue.c
  imd/requests.c
  imd/server.c
  imd/settings.c
  imd/wire.c
  plumed/bias.c
  plumed/client.c
  plumed/dry.c
  plumed/input.c
  plumed/kernel.c
  plumed/log.c
  plumed/trial.c
)
target_link_libraries(tug_sidecar PUBLIC tug_ipc tug_steering tug_wrapping PkgConfig::yaml
                      PRIVATE PkgConfig::zmq)

add_library(mdtug_sidecar SHARED library.c)
target_link_libraries(mdtug_sidecar PUBLIC tug_public PRIVATE tug_sidecar)
target_link_options(mdtug_sidecar PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(mdtug_sidecar PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
