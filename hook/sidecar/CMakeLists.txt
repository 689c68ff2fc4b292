add_library(tug_sidecar STATIC
  change.c
  choice.c
  config.c
  connection.c
  control.c
  crew.c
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
  system.c
  clients/smd.c
  clients/smd_reference.c
  clients/smd_state.c
  clients/stream.c
  clients/stream_files.c
  clients/types.c
)
target_link_libraries(tug_sidecar PUBLIC tug_ipc tug_steering tug_wrapping PkgConfig::yaml)
