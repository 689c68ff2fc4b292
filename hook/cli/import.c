/* mdtug import: another program's config, as mdtug's. */
#include "hook/import/import.h"
#include "hook/base/error.h"
#include "hook/base/text.h"
#include "hook/cli/command.h"

static tug_status read_positive(const tug_arguments *arguments, const char *name, double *value,
                                tug_error *error) {
  const char *text = tug_argument(arguments, name);
  if (text && (tug_parse_number(text, value, NULL) != TUG_OK || *value <= 0))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--%s: '%.60s' is not a number above 0", name, text);
  return TUG_OK;
}

static tug_status run(const tug_arguments *arguments, tug_error *error) {
  tug_import_options options = {.units = -1};
  TUG_TRY(tug_argument_choice(arguments, "units", tug_import_units, &options.units, error));
  TUG_TRY(read_positive(arguments, "temperature", &options.temperature, error));
  TUG_TRY(read_positive(arguments, "timestep", &options.timestep_fs, error));
  return tug_import_file(arguments->operand, &options, stdout, error);
}

static const tug_flag flags[] = {
    {"units", 0, "NAME", "the engine's: real (default), metal, gromacs or electron", false},
    {"temperature", 'T', "KELVIN", "the thermostat's, for metadynamics and abf", false},
    {"timestep", 0, "FS", "the engine's, for abf", false},
    {0},
};

const tug_command tug_import_command = {
    "import", "Print a Colvars config, or a NAMD config's SMD and Colvars, as mdtug's YAML.",
    "FILE", flags, run};
