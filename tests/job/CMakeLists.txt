add_library(tug_test_gate MODULE gate.c)
target_link_libraries(tug_test_gate PRIVATE tug_public ${CMAKE_DL_LIBS})
tug_add_pytest(run LABEL faults FILE test_run.py)
tug_add_pytest(interruptions LABEL faults GPU FILE test_interruptions.py)
