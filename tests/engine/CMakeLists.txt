tug_add_test(engine_forces LABEL core GPU SOURCES test_forces.c fixture.c
             LIBRARIES tug_example_engine)
tug_add_test(engine_dynamics LABEL constraints GPU SOURCES test_dynamics.c fixture.c
             LIBRARIES tug_example_engine)
tug_add_pytest(engine_command LABEL core GPU FILE test_command.py)
tug_add_pytest(engine_steering LABEL constraints GPU FILE test_steering.py)
tug_add_pytest(control LABEL stream GPU FILE test_control.py)
tug_add_pytest(kills LABEL faults GPU FILE test_kills.py)
