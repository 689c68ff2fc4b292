tug_add_pytest(import_colvars LABEL clients FILE test_colvars.py)
tug_add_pytest(import_namd LABEL clients FILE test_namd.py)
tug_add_pytest(import_lammps LABEL lammps FILE test_lammps.py)
set_tests_properties(import_lammps PROPERTIES ENVIRONMENT TUG_LAMMPS=${TUG_LAMMPS})
