tug_add_pytest(pbc_commands LABEL pbc GPU FILE test_commands.py)
tug_add_pytest(pbc_mdanalysis LABEL pbc FILE test_mdanalysis.py)
tug_add_pytest(pbc_gromacs LABEL pbc FILE test_gromacs.py)
