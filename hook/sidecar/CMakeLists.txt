add_library(tug_sidecar STATIC
  biases/distance.c
  biases/force.c
  biases/position.c
  biases/restraint.c
  biases/restraint_centers.c
  biases/restraint_terms.c
  biases/smd.c
  biases/smd_course.c
  biases/smd_reference.c
  biases/smd_state.c
  biases/table.c
  biases/wall.c
  clients/address.c
  clients/arena.c
  clients/plugin/plugin.c
  clients/plumed/bias.c
  clients/plumed/client.c
  clients/plumed/dry.c
  clients/plumed/input.c
  clients/plumed/kernel.c
  clients/plumed/log.c
  clients/plumed/trial.c
  clients/remote/address.c
  clients/remote/client.c
  clients/remote/keys.c
  clients/remote/port.c
  clients/remote/talk.c
  clients/report.c
  clients/resumable_file.c
  clients/run_control.c
  clients/stream/client.c
  clients/stream/files.c
  clients/stream/imd/pushes.c
  clients/stream/imd/queue.c
  clients/stream/imd/requests.c
  clients/stream/imd/server.c
  clients/stream/imd/settings.c
  clients/stream/imd/wire.c
  clients/stream/publisher.c
  clients/stream/settings.c
  clients/stream/structure.c
  clients/stream/view.c
  config/config.c
  config/keys.c
  config/overrides.c
  config/yaml_load.c
  master/client_list.c
  master/condenser.c
  master/master.c
  master/roster.c
  session/client_types.c
  session/connection.c
  session/control.c
  session/engine_topology.c
  session/heartbeat.c
  session/lockstep.c
  session/observers.c
  session/plan.c
  session/reconfigure.c
  session/replay.c
  session/session.c
  session/spin_policy.c
  variables/group.c
)
target_link_libraries(tug_sidecar PUBLIC tug_ipc tug_steering tug_wrapping PkgConfig::yaml
                      PRIVATE PkgConfig::zmq)

add_library(mdtug_sidecar SHARED session/api.c)
target_link_libraries(mdtug_sidecar PUBLIC tug_public PRIVATE tug_sidecar)
target_link_options(mdtug_sidecar PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(mdtug_sidecar PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
