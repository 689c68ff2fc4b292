tug_add_test(plumed LABEL clients GPU SOURCES test_live.c LIBRARIES tug_harness)
tug_add_pytest(plumed_files LABEL clients FILE test_files.py)
tug_add_pytest(plumed_restarts LABEL clients FILE test_restarts.py)
tug_add_pytest(plumed_openmm LABEL clients FILE test_metadynamics.py)
