add_library(tug_analysis STATIC
  breaks.c
  chart.c
  figure.c
  jarzynski.c
  profile.c
  protocol.c
  table.c
  trace.c
)
target_link_libraries(tug_analysis PUBLIC tug_base PRIVATE tug_molecule m)
