tug_add_pytest(plumed_commands LABEL gromacs FILE test_commands.py)
tug_add_pytest(gromacs LABEL gromacs FILE test_mdrun.py)
