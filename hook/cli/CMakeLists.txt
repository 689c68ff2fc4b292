add_library(tug_commands STATIC
  command.c
  commands.c
  control.c
  doctor.c
  doctor_engines.c
  doctor_gpu.c
  frame_flags.c
  import.c
  job.c
  keygen.c
  launcher.c
  placeholders.c
  plot.c
  pmf.c
  preload.c
  progress.c
  queue.c
  reservation.c
  results.c
  rewrite/moving.c
  rewrite/pipeline.c
  rewrite/rewrite.c
  rewrite/subset_files.c
  run.c
  select.c
  sidecar.c
  signals.c
  trajectories.c
  watch.c
)
target_compile_definitions(tug_commands PUBLIC TUG_VERSION="${PROJECT_VERSION}")
set_source_files_properties(doctor_engines.c PROPERTIES COMPILE_DEFINITIONS
  "TUG_LIBRARIES_FROM_BIN=\"${libraries_from_bin}\";TUG_PYTHON_FROM_BIN=\"${python_from_bin}\"")
target_link_libraries(tug_commands PUBLIC
  tug_base tug_exchange tug_molecule tug_analysis tug_import tug_sidecar tug_watch tug_wrapping)

add_executable(mdtug_command main.c)
set_target_properties(mdtug_command PROPERTIES OUTPUT_NAME mdtug)
target_link_libraries(mdtug_command PRIVATE tug_commands)

add_executable(tug_manual manual.c)
set_target_properties(tug_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tug_manual PRIVATE tug_commands)
set(pages ${PROJECT_BINARY_DIR}/mdtug.1 ${PROJECT_BINARY_DIR}/mdtug.bash)
add_custom_command(OUTPUT ${pages} COMMAND tug_manual ${pages} DEPENDS tug_manual VERBATIM)
add_custom_target(manual ALL DEPENDS ${pages})

# `--target reference` renews conf/reference.yaml. A test fails while that file is out of date.
add_executable(tug_reference reference.c)
set_target_properties(tug_reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tug_reference PRIVATE tug_sidecar)
add_custom_target(reference
  COMMAND tug_reference reference.yaml
  COMMAND ${CMAKE_COMMAND} -E copy reference.yaml ${PROJECT_SOURCE_DIR}/conf/reference.yaml
  VERBATIM)
