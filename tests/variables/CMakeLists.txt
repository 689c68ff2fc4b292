tug_add_test(variables_derivatives LABEL clients GPU SOURCES test_derivatives.c
             LIBRARIES tug_harness tug_sidecar)
tug_add_test(variables_control LABEL clients GPU SOURCES test_control.c LIBRARIES tug_harness)
tug_add_pytest(variables_values LABEL clients FILE test_values.py)
tug_add_pytest(variables_mdanalysis LABEL clients FILE test_mdanalysis.py)
tug_add_pytest(variables_biases LABEL clients FILE test_biases.py)
tug_add_pytest(variables_mistakes LABEL clients FILE test_mistakes.py)
tug_add_pytest(variables_many_atoms LABEL clients FILE test_many_atoms.py)
