/* Colvars' rmsd: after the best fit, with equal weights. */
#include "hook/import/colvars/colvars.h"
#include "hook/molecule/select/select.h"

/* mdtug takes a reference's atoms by their places in the file. Colvars takes those that a column
 * flags, which is the same if it flags all of them, or just the group's own. */
static void check_column(tug_structure *reference, tug_entry *column, tug_entry *value,
                         const char *selection) {
  bool *flagged = tug_colvars_flagged(reference, column, value);
  if (!flagged)
    return;
  int32_t *ids = NULL, count = 0, all = 0, own = 0;
  for (int32_t i = 0; i < reference->atom_count; i++)
    all += flagged[i];
  if (tug_select(selection, reference, NULL, NULL, &ids, &count, NULL) != TUG_OK)
    count = 0;
  for (int32_t i = 0; i < count; i++)
    own += flagged[ids[i]];
  if (all < reference->atom_count && (!count || own < count || own < all))
    tug_entry_refuse(column, "it flags other atoms than the group's; save just those, as a file of "
                             "their own");
  free(ids);
  free(flagged);
}

/* Gives the path of a block's reference, or NULL. */
static const char *read_reference(tug_colvars *colvars, tug_entry *block, const char *selection) {
  tug_entry *listed = tug_entry_take(block, "refPositions");
  tug_entry_refuse(listed, "mdtug takes a reference from a file; save these as an XYZ file, in A "
                           "and in the order of the atoms' numbers, and give refPositionsFile");
  tug_entry *file = (listed ? tug_entry_take : tug_entry_require)(block, "refPositionsFile");
  tug_entry *column = tug_entry_take(block, "refPositionsCol");
  tug_entry *value = column ? tug_entry_take(block, "refPositionsColValue") : NULL;
  tug_structure *reference = tug_sources_structure(colvars->sources, file);
  if (!reference)
    return NULL;
  if (!reference->positions)
    tug_entry_refuse(file, "it holds no coordinates");
  if (column)
    check_column(reference, column, value, selection);
  tug_structure_destroy(reference);
  return tug_sources_path(colvars->sources, file);
}

/* A group that has a fit of its own loses the default one, so it must ask for both parts. */
static void read_own_fit(tug_colvars *colvars, tug_entry *atoms, const char *selection,
                         const char *path, tug_section variable) {
  tug_entry *centering = tug_entry_take(atoms, TUG_CENTERING);
  tug_entry *rotating = tug_entry_take(atoms, TUG_ROTATING);
  if (!centering && !rotating)
    return;
  if (!tug_entry_switch(centering, false) || !tug_entry_switch(rotating, false)) {
    tug_entry_refuse(rotating ? rotating : centering,
                     "mdtug's rmsd always both centres and rotates");
    return;
  }
  tug_entry *fitted = tug_entry_take(atoms, "fittingGroup refPositionsGroup");
  if (fitted) {
    selection = tug_colvars_group(colvars, fitted);
    tug_section_text(variable, "fit", selection);
    tug_entry_insist(atoms, "enableFitGradients", true, "mdtug always has the fit's forces");
  } else {
    tug_entry_pass_over(atoms, "enableFitGradients", "a best fit adds no forces to its own rmsd");
  }
  const char *own = read_reference(colvars, atoms, selection);
  if (own && path && strcmp(own, path) != 0)
    tug_entry_refuse(tug_entry_take(atoms, "refPositionsFile"),
                     "the fit and the rmsd must have one file, which holds all atoms");
}

tug_measure tug_colvars_rmsd(tug_colvars *colvars, tug_entry *block, tug_section variable) {
  tug_entry *atoms = tug_entry_require(block, "atoms");
  const char *selection = tug_colvars_group(colvars, atoms);
  const char *path = read_reference(colvars, block, selection);
  tug_section_text(variable, "select", selection);
  tug_section_text(variable, "file", path ? path : "");
  tug_section_text(variable, "weights", "equal");
  if (atoms)
    read_own_fit(colvars, atoms, selection, path, variable);
  return (tug_measure){.scale = colvars->length};
}
