add_library(tug_molecule STATIC
  bonds.c
  cell_parameters.c
  chemfiles.c
  coordinates.c
  dcd_header.c
  dcd_read.c
  dcd_write.c
  elements.c
  formats.c
  gro.c
  lines.c
  neighbours.c
  output.c
  pdb.c
  pdb_record.c
  psf.c
  residues.c
  roles.c
  select_evaluate.c
  select_keywords.c
  select_match.c
  select_numbers.c
  select_parse.c
  select_scan.c
  select_values.c
  structure.c
  subset.c
  text_frames.c
  tpr.c
  trajectory.c
  xdr_frames.c
)
target_link_libraries(tug_molecule PUBLIC tug_base PRIVATE tug_binning ${CMAKE_DL_LIBS})

add_library(tug_wrapping STATIC wrapping.c)
target_link_libraries(tug_wrapping PUBLIC tug_molecule tug_pbc)
