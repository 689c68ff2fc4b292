add_executable(mdtug_command
  command.c
  control.c
  keygen.c
  main.c
  pbc.c
  pipeline.c
  plot.c
  progress.c
  rewrite.c
  select.c
  sidecar.c
)
set_target_properties(mdtug_command PROPERTIES OUTPUT_NAME mdtug)
target_compile_definitions(mdtug_command PRIVATE TUG_VERSION="${PROJECT_VERSION}")
target_link_libraries(mdtug_command PRIVATE tug_base tug_molecule tug_plot tug_sidecar tug_wrapping)
