foreach(name structure dcd select neighbours)
  tug_add_test(molecule_${name} LABEL core SOURCES test_${name}.c LIBRARIES tug_molecule)
endforeach()
# Counts allocations.
target_link_options(test_molecule_neighbours PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray)

add_executable(test_molecule_dump dump.c)
target_link_libraries(test_molecule_dump PRIVATE tug_molecule)
tug_add_pytest(molecule_command LABEL core FILE test_command.py)
tug_add_pytest(molecule_files LABEL pbc FILE test_files.py)
tug_add_pytest(molecule_formats LABEL core FILE test_formats.py)
tug_add_pytest(molecule_corpus LABEL pbc FILE test_corpus.py)
tug_add_pytest(molecule_vmd LABEL pbc FILE test_vmd.py)
