tug_add_pytest(setting LABEL install FILE test_setting.py)
tug_add_pytest(packages LABEL install FILE test_packages.py)
set_tests_properties(packages PROPERTIES ENVIRONMENT TUG_CMAKE=${CMAKE_COMMAND} TIMEOUT 1800)
