tug_add_pytest(outside_programs LABEL clients GPU FILE test_programs.py)
tug_add_pytest(outside_plumed LABEL clients FILE test_plumed.py)
