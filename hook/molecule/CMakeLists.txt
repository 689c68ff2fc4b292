file(GLOB_RECURSE formats CONFIGURE_DEPENDS formats/*.c)
add_library(tug_molecule STATIC
  ${formats}
  model/bonds.c
  model/cell_parameters.c
  model/elements.c
  model/groups.c
  model/groups_join.c
  model/neighbours.c
  model/residues.c
  model/roles.c
  model/structure.c
  model/superpose.c
  select/evaluate.c
  select/index_group.c
  select/keywords.c
  select/match.c
  select/numbers.c
  select/parse.c
  select/scan.c
  select/values.c
)
target_link_libraries(tug_molecule PUBLIC tug_base PRIVATE tug_binning ZLIB::ZLIB)

add_library(tug_wrapping STATIC fit/fit.c fit/reference.c model/center_links.c model/wrapping.c)
target_link_libraries(tug_wrapping PUBLIC tug_molecule tug_pbc)
