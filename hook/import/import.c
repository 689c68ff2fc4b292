#include "hook/import/import.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/import/namd/namd.h"
#include "hook/sidecar/config/config.h"
#include "hook/sidecar/config/foreign.h"

#include <libgen.h>

static tug_status translate(const char *path, tug_colvars *colvars, tug_entry *root,
                            tug_error *error) {
  tug_sources *sources = colvars->sources;
  char *text, *copy = tug_sources_keep(sources, strdup(path));
  if (!copy)
    return TUG_NO_MEMORY(error);
  sources->folder = dirname(copy);
  TUG_TRY(tug_sources_read(sources, path, TUG_IMPORT_CONFIG_BYTES, &text, error));
  tug_foreign_kind kind = tug_foreign_kind_of(text);
  switch (kind) {
  case TUG_FOREIGN_NAMD:
    if (colvars->options.units > 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "NAMD's units are always 'real'");
    colvars->options.units = 0;
    tug_namd_read(colvars, root, path, text);
    break;
  case TUG_FOREIGN_COLVARS:
    tug_colvars_read(colvars, root, path, 1, text);
    break;
  default:
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "it has neither a 'colvar {' of Colvars' nor the keywords of a NAMD config");
  }
  tug_colvars_finish(colvars);
  if (sources->status != TUG_OK)
    return TUG_FAIL(error, sources->status, "%s", sources->error.message);
  if (root->fate == TUG_ENTRY_REFUSED)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s", root->remark);
  int refused = tug_entry_report(root, true);
  if (refused)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%d keyword%s refused, so nothing is written", refused,
                    refused == 1 ? " is" : "s are");
  tug_entry_report(root, false);
  if (!colvars->output->client_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it has no pull, no bias and no colvar to record");
  if (colvars->options.units < 0)
    tug_note("note: %s has no 'units', so A and kcal/mol are taken; for GROMACS give --units "
             "gromacs, and for LAMMPS's metal units --units metal",
             path);
  if (kind == TUG_FOREIGN_COLVARS)
    tug_note("note: atom N becomes 'serial N', the Nth atom; so LAMMPS's IDs must have no gaps");
  return TUG_OK;
}

/* Reading the result back applies mdtug's own limits, which the readers here need not repeat. */
static tug_status print(tug_output *output, FILE *to, tug_error *error) {
  char *text = NULL;
  tug_config *config = calloc(1, sizeof *config);
  if (!config)
    return TUG_NO_MEMORY(error);
  tug_status status = tug_output_finish(output, &text, error);
  if (status == TUG_OK)
    status = tug_config_parse(text, NULL, tug_client_types, config, error);
  if (status == TUG_OK)
    fputs(text, to);
  else
    tug_error_prefix(error, "mdtug cannot run the result");
  tug_config_free(config);
  free(config);
  free(text);
  return status;
}

tug_status tug_import_file(const char *path, const tug_import_options *options, FILE *to,
                           tug_error *error) {
  tug_sources sources = {0};
  tug_output output = {0};
  tug_entry root = {.fate = TUG_ENTRY_TAKEN};
  tug_colvars colvars = {&sources, &output, *options, .output_every = 100};
  tug_status status = tug_output_create(&output, error);
  if (status == TUG_OK)
    status = translate(path, &colvars, &root, error);
  if (status == TUG_OK)
    status = print(&output, to, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", path);
  tug_output_destroy(&output);
  tug_arena_free(&sources.arena);
  return status;
}
