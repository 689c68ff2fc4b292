add_library(tug_import STATIC
  colvars/abf.c
  colvars/biases.c
  colvars/colvars.c
  colvars/components.c
  colvars/coordination.c
  colvars/groups.c
  colvars/metadynamics.c
  colvars/names.c
  colvars/restraints.c
  colvars/rmsd.c
  colvars/syntax.c
  entry.c
  import.c
  namd/namd.c
  namd/tcl.c
  output.c
  sources.c
)
target_link_libraries(tug_import PUBLIC tug_base PRIVATE tug_molecule tug_sidecar PkgConfig::yaml m)
