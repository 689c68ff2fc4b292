tug_add_pytest(release_stored LABEL release GPU FILE test_stored.py)
tug_add_pytest(release_crossed LABEL release GPU FILE test_crossed.py)
set_tests_properties(release_crossed release_crossed_cuda PROPERTIES
                     ENVIRONMENT TUG_CMAKE=${CMAKE_COMMAND} TIMEOUT 1800)
