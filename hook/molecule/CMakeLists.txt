add_library(tug_molecule STATIC
  formats/chemfiles.c
  formats/coordinates.c
  formats/dcd_header.c
  formats/dcd_read.c
  formats/dcd_write.c
  formats/formats.c
  formats/gro.c
  formats/lines.c
  formats/output.c
  formats/pdb.c
  formats/pdb_record.c
  formats/psf.c
  formats/text_frames.c
  formats/tpr.c
  formats/trajectory.c
  formats/xdr_frames.c
  model/bonds.c
  model/cell_parameters.c
  model/elements.c
  model/neighbours.c
  model/residues.c
  model/roles.c
  model/structure.c
  model/subset.c
  select/evaluate.c
  select/keywords.c
  select/match.c
  select/numbers.c
  select/parse.c
  select/scan.c
  select/values.c
)
target_link_libraries(tug_molecule PUBLIC tug_base PRIVATE tug_binning ${CMAKE_DL_LIBS})

add_library(tug_wrapping STATIC model/wrapping.c)
target_link_libraries(tug_wrapping PUBLIC tug_molecule tug_pbc)
