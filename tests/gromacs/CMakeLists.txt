tug_add_pytest(plumed_commands LABEL gromacs FILE test_commands.py)
tug_add_pytest(gromacs LABEL gromacs FILE test_mdrun.py)
tug_add_pytest(fix_plumed LABEL gromacs FILE test_fix_plumed.py)
set_tests_properties(fix_plumed PROPERTIES ENVIRONMENT TUG_LAMMPS=${TUG_LAMMPS})
