tug_add_pytest(check LABEL core FILE test_check.py)
tug_add_pytest(replay LABEL core FILE test_replay.py)
tug_add_pytest(restraints_replay LABEL clients FILE test_restraints.py)
