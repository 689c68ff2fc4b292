/* docs/plumed.md states these rules for users. PLUMED cannot forget a hill, so to go back is to
 * close the instance, cut its files back, and open one that restarts from them. */
#include "hook/base/log.h"
#include "hook/sidecar/clients/plumed/coupling.h"

#include <inttypes.h>

static tug_status open_instance(tug_plumed_coupling *self, const tug_evaluation *evaluation,
                                bool restart, FILE *log, tug_error *error) {
  tug_plumed_bias_close(&self->bias);
  self->setup.dt = evaluation->dt;
  self->setup.restart = restart;
  self->setup.log = log;
  tug_plumed_outputs_survey(&self->outputs);
  return tug_plumed_bias_open(&self->bias, &self->setup, self->needs, &self->variables, error);
}

/* The engine may yet load a checkpoint, so an evaluation before the first step, as by a minimiser,
 * gets an instance that leaves the files as they are. One that does not restart backs them up,
 * which can be undone unless the user has told PLUMED to overwrite them instead. */
static tug_status preview(tug_plumed_coupling *self, const tug_evaluation *evaluation,
                          tug_error *error) {
  const char *backups = getenv("PLUMED_MAXBACKUP");
  bool overwrites = backups && strtol(backups, NULL, 10) <= 0, leads = false;
  if (self->restart == TUG_PLUMED_AUTO)
    TUG_TRY(tug_plumed_journal_leads_to(&self->journal, &self->outputs,
                                        overwrites ? INT64_MAX : evaluation->step, &leads, error));
  tug_status status = open_instance(self, evaluation, leads || self->restart == TUG_PLUMED_ALWAYS,
                                    self->no_log, error);
  tug_status restored = tug_plumed_outputs_restore(&self->outputs, status ? NULL : error);
  return status != TUG_OK ? status : restored;
}

static tug_status begin_journal(tug_client *client, const tug_evaluation *evaluation,
                                tug_error *error) {
  tug_plumed_coupling *self = client->self;
  TUG_TRY(tug_plumed_journal_begin(
      &self->journal, evaluation->step,
      tug_plumed_bias_digest(client, self->needs, &self->variables, evaluation), error));
  for (int i = 0; i < self->outputs.count; i++)
    self->outputs.files[i].changed = true;
  return tug_plumed_journal_record(&self->journal, &self->outputs, evaluation->step - 1, error);
}

static tug_status begin(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  tug_plumed_coupling *self = client->self;
  TUG_TRY(open_instance(self, evaluation, self->restart == TUG_PLUMED_ALWAYS, self->log, error));
  bool unexplained = self->restart == TUG_PLUMED_AUTO && self->journal.file.path &&
                     !self->journal.begun && evaluation->start_step > 0;
  for (int i = 0; unexplained && i < self->outputs.count; i++) {
    const tug_plumed_output *output = &self->outputs.files[i];
    if (output->bytes > tug_plumed_output_length(output))
      tug_note("warning: %s: no journal says that %s is this run's, so PLUMED has backed it up and "
               "starts anew; 'restart: true' would go on from it",
               client->label, output->path);
  }
  tug_plumed_outputs_survey(&self->outputs);
  return begin_journal(client, evaluation, error);
}

/* Metadynamics deposits nothing in an instance's first update, since a run that PLUMED restarts is
 * meant to repeat its last step. So that update is spent here, and what it prints is taken back. */
static tug_status spend_first_update(tug_client *client, const tug_evaluation *evaluation,
                                     tug_error *error) {
  tug_plumed_coupling *self = client->self;
  tug_evaluation spent = *evaluation;
  spent.step -= spent.step % self->needs->bias_stride;
  TUG_TRY(tug_plumed_bias_evaluate(&self->bias, client, &spent, false, error));
  TUG_TRY(tug_plumed_write(&self->bias.plumed, "update", error));
  self->bias.plumed.stop = 0;
  return tug_plumed_outputs_follow(&self->outputs, false, error);
}

/* What was written from step `from` on is taken out of the files. After a takeover it is written
 * again, or belongs to a step that was never answered; after a restart it is moved aside. */
static tug_status go_on_from(tug_client *client, const tug_evaluation *evaluation, int64_t from,
                             tug_error *error) {
  tug_plumed_coupling *self = client->self;
  tug_plumed_journal *journal = &self->journal;
  tug_plumed_bias_close(&self->bias);
  TUG_TRY(
      tug_plumed_journal_rewind(journal, &self->outputs, from, tug_is_restart(evaluation), error));
  tug_note("%s: PLUMED restarts from its files at step %" PRId64, client->label, evaluation->step);
  TUG_TRY(open_instance(self, evaluation, true, self->log, error));
  tug_plumed_outputs_survey(&self->outputs);
  if (!journal->begun || from > journal->header.first_step)
    TUG_TRY(spend_first_update(client, evaluation, error));
  if (!journal->begun)
    TUG_TRY(tug_plumed_journal_begin(journal, from - 1, 0, error));
  return tug_plumed_journal_record(journal, &self->outputs, from - 1, error);
}

static void name_gap(const tug_client *client, int64_t first, int64_t step) {
  const tug_plumed_coupling *self = client->self;
  if (first >= step)
    return;
  tug_note("warning: %s: steps %" PRId64 " to %" PRId64 " ran without it", client->label, first,
           step - 1);
  if (self->log != stderr)
    fprintf(self->log, "mdtug: steps %" PRId64 " to %" PRId64 " ran without PLUMED\n", first,
            step - 1);
}

static tug_status start(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  tug_plumed_coupling *self = client->self;
  int64_t from = evaluation->start_step, served = self->journal.header.last_step;
  bool leads = false;
  if (self->restart != TUG_PLUMED_NEVER)
    TUG_TRY(tug_plumed_journal_leads_to(&self->journal, &self->outputs, from, &leads, error));
  if (!leads)
    return begin(client, evaluation, error);
  name_gap(client, served < from ? served + 1 : from, evaluation->step);
  return go_on_from(client, evaluation, from, error);
}

/* No checkpoint of this run is before its first step, and one at that step has its positions. */
static bool is_checkpoint(const tug_client *client, const tug_evaluation *evaluation) {
  const tug_plumed_coupling *self = client->self;
  const tug_plumed_journal_header *header = &self->journal.header;
  return self->journal.begun && (evaluation->start_step > header->first_step ||
                                 (evaluation->step == header->first_step &&
                                  tug_plumed_bias_digest(client, self->needs, &self->variables,
                                                         evaluation) == header->first_positions));
}

static tug_status go_back(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  tug_plumed_coupling *self = client->self;
  int64_t from = evaluation->start_step;
  name_gap(client, from, evaluation->step);
  if (is_checkpoint(client, evaluation)) {
    /* A step whose output cannot be written again keeps what it has. */
    from += from == evaluation->step && tug_plumed_lacks_atoms(self, from);
    return go_on_from(client, evaluation, from, error);
  }
  tug_note("%s: the step went back from %" PRId64 " to %" PRId64
           "; PLUMED goes on with all its hills under the new numbers",
           client->label, evaluation->last_step, from);
  if (!self->bias.plumed.instance)
    TUG_TRY(go_on_from(client, evaluation, evaluation->last_step + 1, error));
  return begin_journal(client, evaluation, error);
}

tug_status tug_plumed_arrive(tug_client *client, const tug_evaluation *evaluation,
                             tug_error *error) {
  tug_plumed_coupling *self = client->self;
  bool open = self->bias.plumed.instance;
  self->redoes_step = false;
  if (evaluation->kind == TUG_FIRST)
    return start(client, evaluation, error);
  if (!evaluation->stepped)
    return open ? TUG_OK : preview(self, evaluation, error);
  if (evaluation->kind == TUG_GAP)
    name_gap(client, evaluation->last_step + 1, evaluation->step);
  if (!open && self->restart == TUG_PLUMED_NEVER)
    return begin(client, evaluation, error);
  if (evaluation->kind == TUG_REWIND)
    return go_back(client, evaluation, error);
  /* The lost sidecar would have answered a repeat without the step's own hill, which is in the
   * files by now. So the step is made again. */
  self->redoes_step = evaluation->kind == TUG_REPEAT && !self->bias.last.valid &&
                      self->restart != TUG_PLUMED_NEVER && self->journal.begun &&
                      self->journal.header.last_step >= evaluation->step - 1 &&
                      self->kept.positions ==
                          tug_plumed_bias_digest(client, self->needs, &self->variables, evaluation);
  if (open && !self->redoes_step)
    return TUG_OK;
  return go_on_from(client, evaluation, evaluation->last_step + !self->redoes_step, error);
}
