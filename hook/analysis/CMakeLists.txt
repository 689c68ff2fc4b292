add_library(tug_analysis STATIC
  breaks.c
  cells.c
  chart.c
  correlation.c
  course.c
  course_figure.c
  figure.c
  histogram.c
  jarzynski.c
  jarzynski_profile.c
  mbar.c
  mbar_errors.c
  profile.c
  profile_figure.c
  profile_map.c
  protocol.c
  springs.c
  table.c
  table_comments.c
  table_names.c
  trace.c
  umbrella.c
  umbrella_checks.c
  windows.c
)
target_link_libraries(tug_analysis PUBLIC tug_base PRIVATE tug_molecule m)
