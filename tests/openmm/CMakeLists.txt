tug_add_pytest(openmm LABEL openmm GPU FILE test_adapter.py)
tug_add_pytest(openmm_clock LABEL openmm GPU FILE test_clock.py)
tug_add_pytest(openmm_state LABEL openmm GPU FILE test_state.py)
tug_add_pytest(tutorial LABEL openmm FILE test_tutorial.py)
