/* Runs a user's PLUMED input. A trial at `create` finds its faults and its atoms; the real instance
 * waits for the first step, which brings the time step. */
#include "hook/base/log.h"
#include "hook/sidecar/clients/plumed/coupling.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { ATOMS_WITHOUT_STRUCTURE = 100000 };

typedef struct settings {
  const char *input, *kernel, *log;
  tug_references variables;
  double temperature;
  int restart;
} settings;

static const char *const restarts[] = {"auto", "true", "false", NULL};

#define AT(member) .offset = offsetof(settings, member)
static const tug_key keys[] = {
    {"input", TUG_KEY_INPUT, AT(input), .required = true,
     .help = "the paths in it start at its own folder", .example = "../examples/plumed/plumed.dat"},
    TUG_EXPORTED_KEY(offsetof(settings, variables),
                     "the input uses them by name, in its own units"),
    {"kernel", TUG_KEY_INPUT, AT(kernel), .help = "by default, the one that PLUMED_KERNEL names",
     .example = "/opt/plumed/lib/libplumedKernel.so"},
    {"log", TUG_KEY_OUTPUT, AT(log), .help = "PLUMED's log, which otherwise goes to stderr",
     .example = "plumed.log"},
    {"temperature", TUG_KEY_NUMBER, AT(temperature), .unit = "K",
     .help = "for actions that have no TEMP of their own; 0 gives none"},
    {"restart", TUG_KEY_CHOICE, AT(restart), .choices = restarts,
     .help = "auto restarts if the run goes on from where the input has run"},
    {0}};

typedef tug_plumed_coupling coupling;

/* All in this process, so that no two write one file. */
static coupling *couplings;

static tug_status try_input(coupling *self, bool parse_only, tug_plumed_needs **needs,
                            tug_error *error) {
  tug_status status = tug_plumed_try(&self->setup, self->input.folder, parse_only, needs, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", self->input.path);
  return status;
}

static tug_status prepare(coupling *self, const settings *s, const tug_run *run, tug_error *error) {
  TUG_TRY(tug_plumed_input_open(s->input, run->suffix, &self->input, error));
  self->setup = (tug_plumed_setup){.input = self->input.copy_path,
                                   .structure = run->structure,
                                   .kelvin = s->temperature,
                                   .restart = s->restart == TUG_PLUMED_ALWAYS};
  return tug_plumed_declare(&self->input, &s->variables, &self->setup, error);
}

static const char *library(const void *given) {
  return tug_plumed_kernel_path(given ? ((const settings *)given)->kernel : NULL);
}

static tug_status parse(coupling *self, const settings *s, tug_error *error) {
  if (!library(s)) {
    tug_note("with neither 'kernel' nor PLUMED_KERNEL, %s is not parsed", self->input.path);
    return TUG_OK;
  }
  TUG_TRY(tug_plumed_load(s->kernel, error));
  return try_input(self, true, &self->needs, error);
}

static tug_status check(const void *given, tug_error *error) {
  const settings *s = given;
  coupling self = {0};
  tug_structure *structure = NULL;
  TUG_TRY(tug_structure_create(ATOMS_WITHOUT_STRUCTURE, &structure, error));
  tug_status status = prepare(&self, s, &(tug_run){.structure = structure}, error);
  if (status == TUG_OK)
    status = parse(&self, s, error);
  if (status != TUG_OK && self.needs && strstr(self.needs->error.message, "out of range")) {
    tug_note("%s names an atom past %d, and is checked only up to there", self.input.path,
             ATOMS_WITHOUT_STRUCTURE);
    status = TUG_OK;
  }
  tug_plumed_needs_free(self.needs);
  tug_plumed_input_close(&self.input);
  tug_structure_destroy(structure);
  return status;
}

static tug_status check_outputs(const coupling *self, const settings *s, tug_error *error) {
  for (const char *path = self->needs->outputs; *path; path += strlen(path) + 1) {
    bool taken = strcmp(path, self->input.path) == 0 || (s->log && strcmp(path, s->log) == 0);
    for (const coupling *other = couplings; other; other = other->next)
      taken |= tug_plumed_writes(other->needs, path);
    if (taken)
      return TUG_FAIL(
          error, TUG_ERROR_INPUT,
          "%s writes %s, which is also an input or another output; give it its own name",
          self->input.path, path);
  }
  return TUG_OK;
}

static void set_lists(tug_client *client) {
  coupling *self = client->self;
  const tug_plumed_needs *needs = self->needs;
  self->kept.narrow = self->kept.narrow && needs->period;
  client->request.lists[TUG_READ] =
      (tug_list){needs->ids, self->kept.narrow ? needs->steady_count : needs->count,
                 needs->period ? needs->count : 0};
  client->request.lists[TUG_PUSH] = (tug_list){needs->ids, needs->steady_count, 0};
}

static void restored(tug_client *client) {
  coupling *self = client->self;
  self->restored = true;
  tug_exported_restored(&self->variables);
  set_lists(client);
}

static bool migrate(tug_client *client, const tug_state *record, int64_t *last_step) {
  struct {
    int64_t has_run, step, narrow;
  } released;
  if (record->identity != client->state.identity || record->bytes != sizeof released)
    return false;
  memcpy(&released, record->data, sizeof released);
  ((coupling *)client->self)->kept.narrow = released.narrow;
  *last_step = released.has_run ? released.step : INT64_MIN;
  return true;
}

/* An input that needs no atom may still name some, and PLUMED then refuses it with none. */
static void try_atomless(coupling *self) {
  tug_plumed_needs *needs = NULL;
  self->setup.atomless = !self->needs->count && !self->needs->uses_cell;
  self->setup.atomless = self->setup.atomless && try_input(self, true, &needs, NULL) == TUG_OK;
  tug_plumed_needs_free(needs);
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  const settings *s = client->settings;
  coupling *self = client->self = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  TUG_TRY(prepare(self, s, run, error));
  TUG_TRY(tug_plumed_load(s->kernel, error));
  /* If there are none to be had, PLUMED refuses only the actions that use them. */
  tug_structure_need_masses(run->structure, NULL);
  TUG_TRY(try_input(self, false, &self->needs, error));
  try_atomless(self);
  TUG_TRY(check_outputs(self, s, error));
  TUG_TRY(tug_plumed_outputs_create(&self->outputs, self->needs->outputs, self->input.path, error));
  self->restart = (tug_plumed_restart)s->restart;
  self->next = couplings;
  couplings = self;
  self->run_control = run->run_control;
  set_lists(client);
  client->request.wants = TUG_WANT_POSITIONS;
  client->request.on_host = true;
  client->state.data = &self->kept;
  client->state.bytes = sizeof self->kept;
  client->state.identity = tug_digest(TUG_DIGEST_START, self->input.path, strlen(self->input.path));
  const tug_plumed_needs *needs = self->needs;
  tug_note("%s: %d of %d atoms", client->label, needs->steady_count, run->structure->atom_count);
  if (needs->period)
    tug_note("%s: %d more every %" PRId64 " steps", client->label,
             needs->count - needs->steady_count, needs->period);
  return tug_exported_create(&self->variables, &s->variables, client, run, error);
}

static tug_status open_journal(tug_client *client, const tug_run *run, tug_error *error) {
  coupling *self = client->self;
  if (run->replay_interval || !self->outputs.count)
    return TUG_OK;
  if (faccessat(self->input.folder, ".", W_OK, 0) == 0)
    return tug_plumed_journal_open(&self->journal, self->input.path, run, error);
  tug_note(
      "warning: %s: no journal can be written beside %s, so its files cannot follow the engine "
      "back to a checkpoint",
      client->label, self->input.path);
  return TUG_OK;
}

static tug_status start(tug_client *client, const tug_run *run, tug_error *error) {
  const settings *s = client->settings;
  coupling *self = client->self;
  TUG_TRY(open_journal(client, run, error));
  /* Files that PLUMED cannot restart from are found before the run is touched. A run that waits for
   * a lost sidecar is past being spared, and is not kept waiting. */
  if (self->restored && self->restart == TUG_PLUMED_AUTO && !run->resuming) {
    tug_plumed_needs *needs = NULL;
    self->setup.restart = true;
    tug_status status = try_input(self, true, &needs, error);
    tug_plumed_needs_free(needs);
    TUG_TRY(status);
  }
  if (s->log && run->replay_interval)
    TUG_TRY(tug_resumable_back_up(s->log, error));
  self->no_log = fopen("/dev/null", "we");
  self->log = s->log ? fopen(s->log, "ae") : stderr;
  if (!self->log || !self->no_log)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot open %s: %s", self->log ? "/dev/null" : s->log,
                    strerror(errno));
  return TUG_OK;
}

static tug_status at_step(const tug_evaluation *evaluation, tug_status status, tug_error *error) {
  if (status != TUG_OK)
    tug_error_prefix(error, "at step %" PRId64, evaluation->step);
  return status;
}

/* PLUMED's time is the step times the one time step that it was given. */
static void check_time_step(const tug_client *client, const tug_evaluation *evaluation) {
  coupling *self = client->self;
  double given = self->setup.dt > 0 ? self->setup.dt : 1;
  if (self->warned_of_time_step || fabs(evaluation->dt - given) <= 1e-6 * given)
    return;
  self->warned_of_time_step = true;
  tug_note("warning: %s: the time step %s at step %" PRId64 ", but PLUMED counts every step as %g "
           "ps, so its times, and rates such as TAU, are wrong",
           client->label, evaluation->dt > 0 ? "has changed" : "is unknown", evaluation->step,
           given);
}

static tug_status evaluate(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  coupling *self = client->self;
  TUG_TRY(tug_plumed_arrive(client, evaluation, error));
  if (tug_is_new_step(evaluation))
    check_time_step(client, evaluation);
  return tug_plumed_bias_evaluate(&self->bias, client, evaluation,
                                  tug_is_new_step(evaluation) || self->redoes_step, error);
}

static tug_status compute(tug_client *client, const tug_evaluation *evaluation,
                          const tug_backend *backend, tug_error *error) {
  (void)backend;
  coupling *self = client->self;
  TUG_TRY(tug_exported_evaluate(&self->variables, evaluation, error));
  TUG_TRY(tug_plumed_input_enter(&self->input, error));
  tug_status status = at_step(evaluation, evaluate(client, evaluation, error), error);
  TUG_TRY(tug_plumed_input_leave(&self->input, status, error));
  return tug_exported_push(&self->variables, client, evaluation, error);
}

static tug_status write_with(coupling *self, const char *command, tug_error *error) {
  TUG_TRY(tug_plumed_input_enter(&self->input, error));
  return tug_plumed_input_leave(&self->input, tug_plumed_write(&self->bias.plumed, command, error),
                                error);
}

static tug_status record(coupling *self, int64_t step, tug_error *error) {
  if (!self->journal.begun)
    return TUG_OK;
  TUG_TRY(tug_plumed_outputs_follow(&self->outputs, true, error));
  return tug_plumed_journal_record(&self->journal, &self->outputs, step, error);
}

static tug_status update(coupling *self, int64_t step, tug_error *error) {
  TUG_TRY(write_with(self, "update", error));
  return record(self, step, error);
}

static bool needs_all(const coupling *self, int64_t step) {
  return !self->needs->period || step % self->needs->period == 0;
}

/* Hills are deposited and lines are printed only here: once a step, and after its forces are known
 * to be sound. */
static tug_status finish(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  coupling *self = client->self;
  int64_t step = evaluation->step;
  if (!tug_is_new_step(evaluation))
    return self->redoes_step ? at_step(evaluation, update(self, step, error), error) : TUG_OK;
  bool lacks_atoms = tug_plumed_lacks_atoms(self, step);
  if (lacks_atoms)
    tug_note("warning: %s: the run jumped to step %" PRId64
             ", so the atoms for its output were not "
             "fetched; it is biased, but PLUMED writes and deposits nothing at it",
             client->label, evaluation->step);
  else
    TUG_TRY(at_step(evaluation, update(self, step, error), error));
  /* An engine that does not count in ones cannot be foreseen. */
  bool in_turn = evaluation->kind == TUG_NEXT && evaluation->step - 1 == evaluation->last_step;
  /* A successor may have to make this step again, with the atoms for its output. */
  bool narrow = in_turn && !needs_all(self, step) && !needs_all(self, step + 1);
  client->outcome.lists_changed = narrow != self->kept.narrow;
  self->kept = (tug_plumed_state){
      lacks_atoms ? 0 : tug_plumed_bias_digest(client, self->needs, &self->variables, evaluation),
      narrow};
  set_lists(client);
  tug_exported_keep(&self->variables, evaluation);
  if (self->bias.plumed.stop && !client->outcome.ends_replay) {
    tug_note("%s: PLUMED ends the run at step %" PRId64, client->label, evaluation->step);
    client->outcome.ends_replay = true;
    if (self->run_control)
      tug_run_control_kill(self->run_control);
  }
  return TUG_OK;
}

static void describe(tug_client *client, tug_report *report) {
  const coupling *self = client->self;
  tug_report_text(report, "input", self->input.path);
  tug_report_integer(report, "atoms", client->request.lists[TUG_READ].count);
  tug_report_switch(report, "restart", self->setup.restart);
  if (self->bias.last.valid)
    tug_report_number(report, "energy", self->bias.last.energy);
}

/* Some actions write as they are destroyed. */
static void close_instance(coupling *self) {
  if (!self->bias.plumed.instance)
    return;
  tug_plumed_input_enter(&self->input, NULL);
  tug_plumed_bias_close(&self->bias);
  tug_plumed_input_leave(&self->input, TUG_OK, NULL);
}

/* What PLUMED writes as it ends counts as the last step's, so that a successor keeps it. */
static tug_status stop(tug_client *client, tug_error *error) {
  coupling *self = client->self;
  bool previews = self->setup.log == self->no_log;
  if (!self->bias.plumed.instance || previews)
    return TUG_OK;
  TUG_TRY(write_with(self, "runFinalJobs", error));
  close_instance(self);
  return record(self, self->journal.header.last_step, error);
}

static void destroy(tug_client *client) {
  coupling *self = client->self;
  if (!self)
    return;
  for (coupling **link = &couplings; *link; link = &(*link)->next)
    if (*link == self) {
      *link = self->next;
      break;
    }
  close_instance(self);
  if (self->log && self->log != stderr)
    fclose(self->log);
  if (self->no_log)
    fclose(self->no_log);
  tug_plumed_journal_close(&self->journal);
  tug_plumed_outputs_destroy(&self->outputs);
  tug_plumed_needs_free(self->needs);
  tug_plumed_input_close(&self->input);
  tug_exported_destroy(&self->variables);
  free(self);
}

const tug_client_type tug_plumed_client = {
    {"plumed", "runs a PLUMED input", keys, sizeof(settings), NULL},
    .library = library,
    .check = check,
    .create = create,
    .state.restored = restored,
    .state.migrate = migrate,
    .start = start,
    .steering.compute = compute,
    .steering.finish = finish,
    .describe = describe,
    .stop = stop,
    .destroy = destroy};
