tug_add_test(mutations LABEL faults SOURCES test_mutations.c mutation.c LIBRARIES tug_sidecar)
tug_add_test(mutated_files LABEL faults SOURCES test_mutated_files.c mutation.c
             LIBRARIES tug_molecule ZLIB::ZLIB)
target_compile_definitions(test_mutated_files PRIVATE
                           SAMPLES="${PROJECT_SOURCE_DIR}/tests/molecule/files/")
