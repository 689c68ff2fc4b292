tug_add_test(remote LABEL clients GPU SOURCES test_remote.c LIBRARIES tug_harness PkgConfig::zmq)
tug_add_pytest(remote_example LABEL clients FILE test_example.py)
tug_add_pytest(remote_faults LABEL faults FILE test_faults.py)
tug_add_pytest(remote_access LABEL clients FILE test_access.py)
