tug_add_test(jarzynski LABEL stream SOURCES test_jarzynski.c LIBRARIES tug_harness tug_analysis)
tug_add_pytest(plot LABEL stream FILE test_plot.py)
