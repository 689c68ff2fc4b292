tug_add_test(binning LABEL binning GPU SOURCES test_binning.c LIBRARIES tug_binning)
tug_add_test(grid LABEL binning GPU SOURCES test_grid.c LIBRARIES tug_binning)
