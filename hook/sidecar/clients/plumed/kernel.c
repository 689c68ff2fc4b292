#include "hook/sidecar/clients/plumed/kernel.h"

#include "hook/base/error.h"
#include "kernels/common/inline.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double BOLTZMANN = 0.00198720425864; /* kcal/mol/K */
static const double OPEN_AXIS = 1e4;              /* A */

/* The start of the table that every kernel exports, as of the table's version 2. */
typedef struct catcher {
  void *user;
  void (*handle)(void *user, int code, const char *message, const void *options);
} catcher;

typedef struct symbol_table {
  int version;
  void *(*create)(void);
  void (*command)(void *instance, const char *key, const void *value);
  void (*finalize)(void *instance);
  void (*command_caught)(void *instance, const char *key, const void *value, catcher);
} symbol_table;

static const symbol_table *kernel;
static void *library;

const char *tug_plumed_kernel_path(const char *path) {
  path = path ? path : getenv("PLUMED_KERNEL");
  return path && *path ? path : NULL;
}

tug_status tug_plumed_load(const char *path, tug_error *error) {
  path = tug_plumed_kernel_path(path);
  if (!path)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "name PLUMED's libplumedKernel.so with 'kernel', or in PLUMED_KERNEL");
  /* Global, for the libraries of LOAD lines; so a second kernel would bind to the first. */
  void *opened = dlopen(path, RTLD_NOW | RTLD_GLOBAL | (library ? RTLD_NOLOAD : 0));
  if (library && opened != library)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s is not the kernel that is already loaded; a sidecar can hold only one",
                    path);
  const char *cause = opened ? NULL : dlerror();
  if (!opened)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot load the PLUMED kernel: %s%s", cause,
                    strstr(cause, ": version `")
                        ? "; start mdtug with this kernel in PLUMED_KERNEL, or any other sidecar "
                          "with the kernel's own libstdc++.so.6 in LD_PRELOAD"
                        : "");
  const symbol_table *table = dlsym(opened, "plumed_symbol_table");
  if (!table || table->version < 2) {
    dlclose(opened);
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not a PLUMED kernel, or is too old", path);
  }
  library = opened;
  kernel = table;
  return TUG_OK;
}

void *tug_plumed_symbol(const char *name) {
  return dlsym(library, name);
}

/* Joins the message's lines, less the banners and the places in PLUMED's source. */
static void catch_failure(void *user, int code, const char *message, const void *options) {
  (void)code;
  (void)options;
  tug_plumed *plumed = user;
  char *text = plumed->failure.message;
  plumed->failed = true;
  tug_error_format(&plumed->failure, "PLUMED:");
  for (const char *line = message; *(line += strspn(line, "\n ")); line += strcspn(line, "\n")) {
    size_t used = strlen(text);
    if (*line != '(' && strncmp(line, "+++ ", 4) != 0)
      snprintf(text + used, sizeof plumed->failure.message - used, " %.*s",
               (int)strcspn(line, "\n"), line);
  }
  if (!strchr(text, ' '))
    tug_error_format(&plumed->failure, "PLUMED: %s", message);
  for (char *at = text; (at = strchr(at, '\n'));)
    *at = ' ';
}

void tug_plumed_command(tug_plumed *plumed, const char *key, const void *value) {
  if (!plumed->failed)
    kernel->command_caught(plumed->instance, key, value, (catcher){plumed, catch_failure});
}

tug_status tug_plumed_verdict(const tug_plumed *plumed, tug_status status, tug_error *error) {
  return plumed->failed ? TUG_FAIL(error, status, "%s", plumed->failure.message) : TUG_OK;
}

tug_status tug_plumed_write(tug_plumed *plumed, const char *command, tug_error *error) {
  tug_plumed_command(plumed, command, NULL);
  bool flushed = fflush(NULL) == 0;
  TUG_TRY(tug_plumed_verdict(plumed, TUG_ERROR_RUNTIME, error));
  return flushed ? TUG_OK
                 : TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write PLUMED's files: %s",
                            strerror(errno));
}

/* Evenly spread at the density of water, with no two atoms in one place. */
static void invent_positions(tug_plumed *plumed, int32_t count) {
  static const double strides[3] = {0.8191725134, 0.6710436067, 0.5497004779};
  double side = fmax(cbrt(10.0 * count), 30);
  plumed->cell[0] = plumed->cell[4] = plumed->cell[8] = side;
  for (int32_t id = 0; id < count; id++)
    for (int c = 0; c < 3; c++)
      plumed->positions[id][c] = side * fmod(strides[c] * id, 1);
}

/* Unknown masses are NaN and unknown charges are not given: PLUMED then refuses to use them. */
static tug_status fill_arrays(tug_plumed *plumed, const tug_structure *structure,
                              tug_error *error) {
  size_t count = (size_t)structure->atom_count;
  bool weighed = (structure->has | structure->derived) & TUG_HAS_MASSES;
  bool charged = structure->has & TUG_HAS_CHARGES;
  plumed->positions = calloc(count, sizeof *plumed->positions);
  plumed->forces = calloc(count, sizeof *plumed->forces);
  plumed->masses = calloc(count, sizeof(double));
  plumed->charges = charged ? calloc(count, sizeof(double)) : NULL;
  if (!plumed->positions || !plumed->forces || !plumed->masses || (charged && !plumed->charges))
    return TUG_NO_MEMORY(error);
  for (size_t id = 0; id < count; id++) {
    plumed->masses[id] = weighed ? structure->atoms[id].mass : NAN;
    if (charged)
      plumed->charges[id] = structure->atoms[id].charge;
  }
  invent_positions(plumed, structure->atom_count);
  return TUG_OK;
}

tug_status tug_plumed_open(tug_plumed *plumed, const tug_plumed_setup *setup, tug_error *error) {
  *plumed = (tug_plumed){.instance = kernel->create(), .setup = setup};
  if (!plumed->instance)
    return TUG_NO_MEMORY(error);
  if (!setup->atomless)
    TUG_TRY(fill_arrays(plumed, setup->structure, error));
  tug_plumed_command(plumed, "setRealPrecision", &(int){sizeof(double)});
  tug_plumed_command(plumed, "setMDLengthUnits", &(double){0.1});
  tug_plumed_command(plumed, "setMDEnergyUnits", &(double){4.184});
  tug_plumed_command(plumed, "setMDTimeUnits", &(double){1});
  tug_plumed_command(plumed, "setMDEngine", "mdtug");
  tug_plumed_command(plumed, "setLog", setup->log);
  tug_plumed_command(plumed, "setNatoms",
                     &(int){setup->atomless ? 0 : setup->structure->atom_count});
  tug_plumed_command(plumed, "setTimestep", &(double){setup->dt > 0 ? setup->dt : 1});
  if (setup->kelvin > 0)
    tug_plumed_command(plumed, "setKbT", &(double){BOLTZMANN * setup->kelvin});
  tug_plumed_command(plumed, "setRestart", &(int){setup->restart});
  tug_plumed_command(plumed, "setPlumedDat", setup->input);
  tug_plumed_command(plumed, "init", NULL);
  return tug_plumed_verdict(plumed, TUG_ERROR_INPUT, error);
}

void tug_plumed_close(tug_plumed *plumed) {
  if (plumed->instance)
    kernel->finalize(plumed->instance);
  free(plumed->positions);
  free(plumed->forces);
  free(plumed->masses);
  free(plumed->charges);
  *plumed = (tug_plumed){0};
}

void tug_plumed_set_cell(tug_plumed *plumed, const double cell[9]) {
  double(*axes)[3] = memcpy(plumed->cell, cell, sizeof plumed->cell);
  for (int k = 0; k < 3; k++) {
    if (tug_dot(axes[k], axes[k]) > 0)
      continue;
    const double *next = axes[(k + 1) % 3], *last = axes[(k + 2) % 3];
    /* With one periodic axis, any direction off it stands in for the other. */
    const double *given = tug_dot(next, next) > 0 ? next : last;
    double off[3] = {0};
    off[fabs(given[0]) > fabs(given[1])] = 1;
    tug_cross(given, given == next && tug_dot(last, last) > 0 ? last : off, axes[k]);
    double length = sqrt(tug_dot(axes[k], axes[k]));
    for (int c = 0; c < 3 && length > 0; c++)
      axes[k][c] *= OPEN_AXIS / length;
  }
}

/* PLUMED keeps these addresses, but version 2.10 takes them only once a step has begun. */
static void bind(tug_plumed *plumed) {
  tug_plumed_command(plumed, "setStopFlag", &plumed->stop);
  for (int v = 0; v < plumed->setup->variable_count; v++) {
    char command[80];
    snprintf(command, sizeof command, "setExtraCV %s", plumed->setup->sources[v]);
    tug_plumed_command(plumed, command, &plumed->values[v]);
    snprintf(command, sizeof command, "setExtraCVForce %s", plumed->setup->sources[v]);
    tug_plumed_command(plumed, command, &plumed->value_forces[v]);
  }
  plumed->bound = true;
}

int tug_plumed_prepare(tug_plumed *plumed, int64_t step, const int **ids) {
  int count = 0;
  tug_plumed_command(plumed, "setStepLong", &(long){step});
  if (!plumed->bound)
    bind(plumed);
  if (plumed->setup->atomless) {
    /* With no atoms, PLUMED sets the stop flag at any step at which no action runs. */
    int stop = plumed->stop;
    tug_plumed_command(plumed, "prepareDependencies", NULL);
    plumed->stop = stop;
    return 0;
  }
  tug_plumed_command(plumed, "setBox", plumed->cell);
  tug_plumed_command(plumed, "setPositions", plumed->positions);
  tug_plumed_command(plumed, "setMasses", plumed->masses);
  if (plumed->charges)
    tug_plumed_command(plumed, "setCharges", plumed->charges);
  tug_plumed_command(plumed, "setForces", plumed->forces);
  tug_plumed_command(plumed, "setVirial", plumed->virial);
  tug_plumed_command(plumed, "prepareDependencies", NULL);
  tug_plumed_command(plumed, "createFullList", &count);
  tug_plumed_command(plumed, "getFullList", (const void *)ids);
  return plumed->failed ? 0 : count;
}

double tug_plumed_calculate(tug_plumed *plumed) {
  double bias = 0;
  memset(plumed->virial, 0, sizeof plumed->virial);
  memset(plumed->value_forces, 0, sizeof(double) * (size_t)plumed->setup->variable_count);
  if (!plumed->setup->atomless)
    tug_plumed_command(plumed, "shareData", NULL);
  tug_plumed_command(plumed, "performCalcNoUpdate", NULL);
  tug_plumed_command(plumed, "getBias", &bias);
  return bias;
}
