tug_add_pytest(openmm LABEL openmm GPU FILE test_adapter.py)
