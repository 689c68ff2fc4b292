tug_add_pytest(check LABEL core FILE test_check.py)
tug_add_pytest(replay LABEL core FILE test_replay.py)
