tug_add_test(binning LABEL binning GPU SOURCES test_binning.c LIBRARIES tug_binning)
tug_add_test(grid LABEL binning GPU SOURCES test_grid.c LIBRARIES tug_binning)
tug_add_test(constraints LABEL constraints GPU SOURCES test_constraints.c rigid_system.c
             LIBRARIES tug_constraints)
tug_add_test(constraint_faults LABEL constraints GPU SOURCES test_constraint_faults.c rigid_system.c
             LIBRARIES tug_constraints)
tug_add_test(pbc_cases LABEL pbc GPU SOURCES pbc/cases.c pbc/harness.c LIBRARIES tug_pbc)
tug_add_test(pbc_properties LABEL pbc GPU SOURCES pbc/properties.c pbc/world.c pbc/harness.c
             LIBRARIES tug_pbc)
tug_add_pytest(constraints_openmm LABEL constraints GPU FILE test_constraints_openmm.py)
tug_add_test(sums LABEL core GPU SOURCES test_sums.c LIBRARIES tug_sums)
