add_library(mdtug SHARED
  attachment.c domain.c frames.c hook.c lifecycle.c loss.c needs.c pause.c service.c step.c
  topology.c)
target_link_libraries(mdtug PUBLIC tug_public PRIVATE tug_ipc tug_exchange)
# The engine may have its own CUDA runtime, so ours stays hidden.
target_link_options(mdtug PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(mdtug PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
