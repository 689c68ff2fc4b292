/* Stands in for the PLUMED kernel: the table that an engine's PLUMED wrapper looks for, and the
 * string commands that it sends. */
#include "failure.h"
#include "run.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* PLUMED 2.5's interface, the first that can hand an error to the engine. */
enum { TABLE_VERSION = 2, API_VERSION = 6, RUNTIME_ERROR = 10200 };

typedef struct error_handler {
  void *user;
  void (*report)(void *user, int code, const char *message, const void *options);
} error_handler;

typedef struct kernel {
  tug_plumed_run run;
  int local_count;
  int *stop_flag;
  bool initialised, signalled;
  bool faulted; /* and the engine could not be told: no step is served after that */
} kernel;

typedef tug_status command_work(kernel *self, void *value, size_t detail, tug_error *error);
#define COMMAND(name)                                                                              \
  static tug_status name(                                                                          \
      kernel *self __attribute__((unused)), void *value __attribute__((unused)),                   \
      size_t detail __attribute__((unused)), tug_error *error __attribute__((unused)))
#define AT(member) offsetof(kernel, member)

COMMAND(set_precision) {
  int bytes = *(const int *)value;
  if (bytes != sizeof(float) && bytes != sizeof(double))
    return REFUSE(error, "reals of %d bytes cannot be served", bytes);
  self->run.real_bytes = bytes;
  return TUG_OK;
}

/* A float stands for the decimal that was typed, so that step 1000 of 0.002 ps is at 2 ps. */
COMMAND(set_scale) {
  double scale = tug_real_at(value, (size_t)self->run.real_bytes, 0);
  if (self->run.real_bytes == sizeof(float)) {
    char text[32];
    snprintf(text, sizeof text, "%.7g", scale);
    scale = strtod(text, NULL);
  }
  if (!isfinite(scale) || (scale <= 0 && detail != AT(run.dt)))
    return REFUSE(error, "the engine gave %g for a unit or the time step", scale);
  memcpy((char *)self + detail, &scale, sizeof scale);
  return TUG_OK;
}

COMMAND(set_integer) {
  memcpy((char *)self + detail, value, sizeof(int));
  return TUG_OK;
}

COMMAND(set_pointer) {
  memcpy((char *)self + detail, (const void *)&value, sizeof value);
  return TUG_OK;
}

COMMAND(get_integer) {
  *(int *)value = (int)detail;
  return TUG_OK;
}

COMMAND(set_engine) {
  self->run.gromacs = strcmp(value, "gromacs") == 0;
  return TUG_OK;
}

COMMAND(set_temperature) {
  self->run.has_temperature = true;
  return TUG_OK;
}

COMMAND(read_file) {
  return tug_plumed_input_read(value, &self->run.input, error);
}

COMMAND(read_lines) {
  return tug_plumed_input_parse(value, &self->run.input, error);
}

/* GROMACS's own interface to PLUMED says nothing of exchanges, so its flags are the only sign. */
static bool exchanges_replicas(void) {
  FILE *line = fopen("/proc/self/cmdline", "re");
  char *word = NULL;
  size_t room = 0;
  bool follows_flag = false, exchanges = false;
  while (line && getdelim(&word, &room, 0, line) > 0) {
    exchanges |= follows_flag && strtol(word, NULL, 10) > 0;
    follows_flag = strcmp(word, "-replex") == 0 || strcmp(word, "--replex") == 0;
  }
  free(word);
  if (line)
    fclose(line);
  return exchanges;
}

COMMAND(initialise) {
  if (self->run.gromacs && exchanges_replicas())
    return REFUSE(error, "-replex is not supported: GROMACS leaves the bias out of its decision to "
                         "exchange, so the replicas would sample the wrong distribution");
  if (self->run.atom_count < 1)
    return REFUSE(error, "the engine has %d atoms (setNatoms)", self->run.atom_count);
  self->run.tracker.atom_count = self->local_count = self->run.atom_count;
  self->run.tracker.real_bytes = (size_t)self->run.real_bytes;
  self->initialised = true;
  return TUG_OK;
}

/* The arrays of the step before may be gone. */
COMMAND(set_step) {
  tug_plumed_run *run = &self->run;
  run->step = detail == sizeof(int) ? *(const int *)value : *(const int64_t *)value;
  run->positions = run->masses = run->charges = run->forces = run->virial = NULL;
  return TUG_OK;
}

COMMAND(set_box) {
  for (size_t i = 0; i < 9; i++)
    self->run.cell[i] = value ? tug_real_at(value, (size_t)self->run.real_bytes, i) : 0;
  return TUG_OK;
}

COMMAND(set_indices) {
  if (!value && self->local_count > 0)
    return REFUSE(error, "the engine gave no atom indices");
  return tug_plumed_run_order(&self->run, value, (int)detail, self->local_count, error);
}

/* All atoms in their own order, unless they are spread over ranks. */
COMMAND(set_contiguous) {
  return tug_plumed_run_order(&self->run, NULL, 0, self->local_count, error);
}

/* GROMACS ignores the flag, but on SIGTERM it writes a checkpoint and ends. */
static void ask_to_stop(kernel *self) {
  struct sigaction action;
  if (self->stop_flag)
    *self->stop_flag = 1;
  if (self->run.gromacs && !self->signalled && sigaction(SIGTERM, NULL, &action) == 0 &&
      action.sa_handler != SIG_DFL)
    self->signalled = raise(SIGTERM) == 0;
}

COMMAND(calculate) {
  if (self->faulted)
    return TUG_OK;
  TRY(tug_plumed_run_evaluate(&self->run, error));
  if (self->run.stop)
    ask_to_stop(self);
  self->run.stop = false;
  return TUG_OK;
}

COMMAND(get_bias) {
  if (self->run.real_bytes == sizeof(float))
    *(float *)value = (float)self->run.energy;
  else
    *(double *)value = self->run.energy;
  return TUG_OK;
}

COMMAND(ignore) {
  return TUG_OK;
}

enum { VALUE = 1, BEFORE_INIT = 2, AFTER_INIT = 4 }; /* what a command needs */

/* Those of every step come first. */
static const struct command {
  const char *key;
  command_work *work;
  unsigned needs;
  size_t detail;
} commands[] = {{"setStep", set_step, VALUE, sizeof(int)},
                {"setStepLong", set_step, VALUE, sizeof(long)},
                {"setStepLongLong", set_step, VALUE, sizeof(long long)},
                {"setAtomsNlocal", set_integer, VALUE | AFTER_INIT, AT(local_count)},
                {"setAtomsGatindex", set_indices, AFTER_INIT, 0},
                {"setPositions", set_pointer, 0, AT(run.positions)},
                {"setMasses", set_pointer, 0, AT(run.masses)},
                {"setCharges", set_pointer, 0, AT(run.charges)},
                {"setBox", set_box, 0, 0},
                {"setForces", set_pointer, 0, AT(run.forces)},
                {"setVirial", set_pointer, 0, AT(run.virial)},
                {"setStopFlag", set_pointer, 0, AT(stop_flag)},
                {"prepareCalc", ignore, 0, 0},
                {"performCalc", calculate, AFTER_INIT, 0},
                {"performCalcNoUpdate", calculate, AFTER_INIT, 0},
                {"calc", calculate, AFTER_INIT, 0},
                {"getBias", get_bias, VALUE, 0},
                {"isEnergyNeeded", get_integer, VALUE, 0},
                {"setAtomsFGatindex", set_indices, AFTER_INIT, 1},
                {"setAtomsContiguous", set_contiguous, AFTER_INIT, 0},
                {"prepareDependencies", ignore, 0, 0},
                {"shareData", ignore, 0, 0},
                {"setEnergy", ignore, 0, 0},
                {"update", ignore, 0, 0},
                {"setExtraCV lambda", ignore, 0, 0}, /* no bias depends on it */
                {"setExtraCVForce lambda", ignore, 0, 0},
                {"doCheckPoint", ignore, 0, 0},
                {"runFinalJobs", ignore, 0, 0},

                {"getApiVersion", get_integer, VALUE, API_VERSION},
                {"setRealPrecision", set_precision, VALUE | BEFORE_INIT, 0},
                {"setMDLengthUnits", set_scale, VALUE | BEFORE_INIT, AT(run.length_unit)},
                {"setMDEnergyUnits", set_scale, VALUE | BEFORE_INIT, AT(run.energy_unit)},
                {"setMDTimeUnits", set_scale, VALUE | BEFORE_INIT, AT(run.time_unit)},
                {"setMDMassUnits", set_scale, VALUE | BEFORE_INIT, AT(run.mass_unit)},
                {"setMDChargeUnits", set_scale, VALUE | BEFORE_INIT, AT(run.charge_unit)},
                {"setTimestep", set_scale, VALUE, AT(run.dt)},
                {"setNatoms", set_integer, VALUE | BEFORE_INIT, AT(run.atom_count)},
                {"setMDEngine", set_engine, VALUE, 0},
                {"setPlumedDat", read_file, VALUE, 0},
                {"readInputLine", read_lines, VALUE, 0},
                {"readInputLines", read_lines, VALUE, 0},
                {"init", initialise, BEFORE_INIT, 0},
                {"setMPIComm", ignore, 0, 0}, /* several ranks show in the atom indices */
                {"setMPIFComm", ignore, 0, 0},
                {"setKbT", set_temperature, 0, 0},
                {"setRestart", ignore, 0, 0},
                {"setLog", ignore, 0, 0},
                {"setLogFile", ignore, 0, 0},
                {"setNumOMPthreads", ignore, 0, 0}};

static const char *reason_against(const char *key) {
  if (strcmp(key, "setNaturalUnits") == 0)
    return ": reduced units have no meaning in angstrom and kcal/mol";
  return strncmp(key, "GREX", 4) == 0 ? ": replica exchange is not supported" : "";
}

static tug_status dispatch(kernel *self, const char *key, void *value, tug_error *error) {
  if (!self)
    return NO_MEMORY(error);
  const struct command *command = commands, *end = commands + sizeof commands / sizeof *commands;
  while (command < end && strcmp(command->key, key) != 0)
    command++;
  if (command == end)
    return REFUSE(error, "the PLUMED command '%.60s' cannot be served%s", key, reason_against(key));
  if ((command->needs & VALUE) && !value)
    return REFUSE(error, "the engine sent '%s' with no value", key);
  if (command->needs & (self->initialised ? BEFORE_INIT : AFTER_INIT))
    return REFUSE(error, "the engine sent '%s' %s 'init'", key,
                  self->initialised ? "after" : "before");
  return command->work(self, value, command->detail, error);
}

/* With no handler, PLUMED would abort. This can only say why, and ask the engine to stop. */
static void report(kernel *self, const tug_error *error, error_handler handler) {
  char message[sizeof error->message + 8];
  bool named = strncmp(error->message, "mdtug hook", 10) == 0;
  snprintf(message, sizeof message, "%s%s", named ? "" : "mdtug: ", error->message);
  if (handler.report) {
    handler.report(handler.user, RUNTIME_ERROR, message, NULL);
  } else if (self && !self->faulted) {
    fprintf(stderr, "%s; the run has no bias from here on, and is asked to stop\n", message);
    self->faulted = true;
  }
}

static void serve(void *object, const char *key, const void *value, error_handler handler) {
  kernel *self = object;
  tug_error error;
  if (dispatch(self, key, (void *)value, &error) != TUG_OK)
    report(self, &error, handler);
  /* The flag may be on the engine's stack, and is only sure to be there during a calculation. */
  if (self && self->faulted && (strcmp(key, "calc") == 0 || strncmp(key, "performCalc", 11) == 0))
    ask_to_stop(self);
}

static void serve_plainly(void *object, const char *key, const void *value) {
  serve(object, key, value, (error_handler){0});
}

static void *create(void) {
  kernel *self = calloc(1, sizeof *self);
  if (self)
    self->run = (tug_plumed_run){.real_bytes = sizeof(double),
                                 .length_unit = 1,
                                 .energy_unit = 1,
                                 .time_unit = 1,
                                 .mass_unit = 1,
                                 .charge_unit = 1};
  return self;
}

static void finalize(void *object) {
  kernel *self = object;
  if (self)
    tug_plumed_run_end(&self->run);
  free(self);
}

TUG_API const struct {
  int version;
  void *(*create)(void);
  void (*cmd)(void *object, const char *key, const void *value);
  void (*finalize)(void *object);
  void (*cmd_nothrow)(void *object, const char *key, const void *value, error_handler handler);
} plumed_symbol_table = {TABLE_VERSION, create, serve_plainly, finalize, serve};
