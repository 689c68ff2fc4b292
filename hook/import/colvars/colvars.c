/* The top level of a Colvars config: its units, index files and colvars. */
#include "hook/import/colvars/colvars.h"

#include "hook/base/text.h"

const char *const tug_import_units[] = {"real", "metal", "gromacs", "electron", NULL};

static void read_units(tug_colvars *colvars, tug_entry *entry) {
  /* In A and kcal/mol, from CODATA 2018. */
  static const double sizes[][2] = {
      {1, 1}, {1, 23.060547830619}, {10, 1 / 4.184}, {0.529177210903, 627.509474063}};
  int *units = &colvars->options.units, named = *units;
  tug_error error;
  if (entry && tug_parse_choice(entry->value, tug_import_units, &named, &error) != TUG_OK)
    tug_entry_refuse(entry, "%s", error.message);
  if (*units >= 0 && named != *units)
    tug_entry_refuse(entry, "the engine's units are '%s'", tug_import_units[*units]);
  *units = named;
  colvars->length = sizes[named < 0 ? 0 : named][0];
  colvars->energy = sizes[named < 0 ? 0 : named][1];
}

static void name_colvar(tug_colvars *colvars, tug_colvar *colvar) {
  tug_entry *given = tug_entry_take(colvar->block, "name");
  if (given && (!*given->value || strpbrk(given->value, TUG_BLANKS)))
    tug_entry_refuse(given, "it must be one word, with the next keyword on a line of its own");
  char ranked[32];
  snprintf(ranked, sizeof ranked, "colvar%d", colvars->count);
  const char *name = tug_sources_keep(colvars->sources, strdup(given ? given->value : ranked));
  colvar->given_name = name ? name : "";
  colvar->name = tug_named_claim(colvars->sources, &colvars->variable_names, colvar->given_name);
  for (const tug_colvar *other = colvars->items; other < colvar; other++)
    if (strcmp(other->given_name, colvar->given_name) == 0)
      tug_entry_refuse(given ? given : colvar->block, "another colvar has this name");
  if (strcmp(colvar->name, colvar->given_name) != 0)
    tug_entry_note(given ? given : colvar->block, "mdtug calls '%.60s' %s", colvar->given_name,
                   colvar->name);
}

static void read_colvar(tug_colvars *colvars, tug_entry *block) {
  tug_colvar *colvar = &colvars->items[colvars->count++];
  *colvar = (tug_colvar){.block = block, .measure.scale = 1};
  name_colvar(colvars, colvar);
  tug_colvars_components(colvars, colvar);
  colvar->width = colvar->measure.scale * tug_entry_positive(tug_entry_take(block, "width"), 1);
  colvar->recorded = tug_entry_switch(tug_entry_take(block, "outputValue"), true);
  colvar->extended = tug_entry_switch(tug_entry_take(block, "extendedLagrangian"), false);
  tug_entry *every = tug_entry_take(block, "timeStepFactor");
  if (tug_entry_number(every, 1) != 1)
    tug_entry_refuse(every, "mdtug's variables act at every step");
  tug_colvars_own_walls(colvars, colvar);
}

/* Judges what no bias has taken from a colvar. */
static void finish_colvar(const tug_colvar *colvar) {
  tug_entry *block = colvar->block;
  if (colvar->extended && !colvar->under_abf)
    tug_entry_refuse(tug_entry_take(block, "extendedLagrangian"),
                     "mdtug has an extended coordinate only within abf");
  tug_entry_pass_over(block,
                      "extendedFluctuation extendedTimeConstant extendedTemp "
                      "extendedLangevinDamping reflectingLowerBoundary reflectingUpperBoundary",
                      "there is no extended coordinate");
  tug_entry_pass_over(block,
                      "lowerBoundary upperBoundary hardLowerBoundary hardUpperBoundary "
                      "expandBoundaries",
                      "it describes a grid, and exerts no force");
  tug_entry_pass_over(block,
                      "outputVelocity outputTotalForce outputSystemForce outputAppliedForce "
                      "outputEnergy subtractAppliedForce runAve runAveLength runAveStride "
                      "runAveOutputFile corrFunc corrFuncWithColvar corrFuncType corrFuncOffset "
                      "corrFuncLength corrFuncStride corrFuncNormalize corrFuncOutputFile",
                      TUG_ONLY_OUTPUT);
  const tug_entry *e = block->first;
  while (e && !(e->braced && (e->first || e->fate == TUG_ENTRY_UNREAD)))
    e = e->next;
  if (!e)
    tug_entry_refuse(block, "it has no component, such as a distance");
}

void tug_colvars_read(tug_colvars *colvars, tug_entry *root, const char *file, int line,
                      char *text) {
  tug_sources *sources = colvars->sources;
  if (!tug_colvars_parse(sources, root, file, line, text))
    return;
  read_units(colvars, tug_entry_take(root, "units"));
  colvars->output_every =
      tug_entry_count(tug_entry_take(root, "colvarsTrajFrequency"), 0, colvars->output_every);
  for (tug_entry *e = root->first; (e = tug_entry_next(e, "indexFile")); e = e->next) {
    const char *index = tug_sources_text(sources, e, TUG_IMPORT_INDEX_BYTES);
    if (index)
      colvars->indexes[colvars->index_count++] = index;
  }
  for (tug_entry *e = root->first; (e = tug_entry_next(e, "colvar")); e = e->next)
    if (colvars->count == TUG_MAX_DEFINITIONS)
      tug_entry_refuse(e, "a config may have %d variables", TUG_MAX_DEFINITIONS);
    else if (tug_colvars_open(sources, e))
      read_colvar(colvars, e);
  tug_colvars_biases(colvars, root);
  tug_entry_insist(root, "scriptedColvarForces", false, "mdtug runs no Tcl");
  tug_entry_pass_over(root, "colvarsRestartFrequency", "a bias keeps its state file up to date");
  tug_entry_pass_over(root,
                      "colvarsTrajAppend analysis logLevel smp debugGradientsStepSize "
                      "monitorEigenvalueCrossing eigenvalueCrossingThreshold scriptingAfterBiases",
                      "it does not change the forces");
}

static void write_record(tug_colvars_bias *record) {
  if (record->count)
    tug_colvars_files(record, tug_colvars_client(record, "record"), false);
  record->count = 0;
}

void tug_colvars_finish(tug_colvars *colvars) {
  tug_colvars_bias record = {colvars, .name = "colvars"};
  for (tug_colvar *colvar = colvars->items; colvar < colvars->items + colvars->count; colvar++) {
    finish_colvar(colvar);
    record.block = colvar->block;
    if (colvar->recorded && colvars->output_every)
      record.on[record.count++] = colvar;
    if (record.count == TUG_MAX_LISTED)
      write_record(&record);
  }
  write_record(&record);
}
