# From the bottom up: a file includes and calls only those before it. tests/test_layers.py checks.
add_library(mdtug SHARED
  log.c
  hook_state.c
  allocation.c
  topology.c
  domain.c
  summing.c
  placement.c
  snapshot.c
  attachment.c
  link_state.c
  process.c
  capture.c
  requests.c
  service.c
  waits.c
  lifecycle.c
  frames.c
  events.c
  step.c
  needs.c
  hook.c
)
target_link_libraries(mdtug PUBLIC tug_public PRIVATE tug_ipc tug_frames tug_exchange tug_sums)
# The engine may have its own CUDA runtime, so ours stays hidden.
target_link_options(mdtug PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(mdtug PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
