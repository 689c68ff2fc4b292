# What the sidecar's adaptive biases share with their analysis.
add_library(tug_adaptive STATIC hill_grid.c history.c)
target_link_libraries(tug_adaptive PUBLIC tug_base)
