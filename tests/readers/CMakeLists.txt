tug_add_test(mutations LABEL faults SOURCES test_mutations.c LIBRARIES tug_sidecar)
