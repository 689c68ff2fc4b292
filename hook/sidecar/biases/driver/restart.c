/* docs/restarts.md states these rules for users. */
#include "hook/sidecar/biases/driver/driver.h"
#include "hook/sidecar/variables/images.h"

/* A centre that is farther than this from where the state had it belongs to another run. The state
 * may be some steps old, and the rate is far above any thermal speed. */
static const double MISFIT_ANGSTROM = 1, MISFIT_ANGSTROM_PER_STEP = 0.05;
static const double MISFIT_VALUE = 0.2, MISFIT_SHARE = 0.05;

/* A run that starts where the bias began repeats that beginning, and takes nothing from it. */
static bool is_beginning(const tug_journal_row *row, int64_t step) {
  return row->number == 1 && row->step == step && row->first_step == step;
}

static void forget_preview(tug_driver *bias) {
  if (!bias->kept->begun)
    return;
  tug_bias_reset(bias);
  bias->kept->captured = false;
}

tug_status tug_bias_preview(tug_driver *bias, int64_t step, const tug_cell *cell,
                            tug_error *error) {
  if (bias->previewed_step != step) {
    tug_journal_row row;
    forget_preview(bias);
    TUG_TRY(tug_journal_find(bias, step, &row, error));
    if (row.number && !is_beginning(&row, step))
      TUG_TRY(tug_journal_load(bias, &row, true, error));
    bias->previewed_step = step;
  }
  if (bias->kept->begun)
    tug_images_recover(&bias->variables, bias->images, cell);
  else
    tug_images_begin(&bias->variables, cell, false);
  return TUG_OK;
}

/* `last_row` gets the step of the table's last row that stays. */
static tug_status rewind_outputs(tug_driver *bias, int64_t step, int64_t *last_row,
                                 tug_error *error) {
  static const tug_row_syntax table = {"", "#"}, log = {"SMD ", "SMDTITLE"};
  TUG_TRY(tug_resumable_rewind(&bias->log, &log, step, last_row, error));
  return tug_resumable_rewind(&bias->table, &table, step, last_row, error);
}

static tug_status begin_anew(tug_driver *bias, const tug_evaluation *evaluation,
                             const tug_cell *cell, tug_error *error) {
  int64_t last_row;
  tug_bias_reset(bias);
  tug_images_begin(&bias->variables, cell, true);
  bias->arrival.begins = true;
  bias->kept->journal_titled = false;
  TUG_TRY(tug_resumable_cut(&bias->journal, 0, error));
  TUG_TRY(tug_work_file_cut(&bias->work_file, INT64_MIN, error));
  TUG_TRY(rewind_outputs(bias, evaluation->start_step, &last_row, error));
  if (last_row == INT64_MIN)
    return TUG_OK;
  if (evaluation->step - last_row > bias->settings->output_every)
    bias->arrival.gap_from = last_row + 1;
  bias->arrival.resets_work = bias->type->work || tug_bias_is_moving(bias);
  if (bias->arrival.resets_work)
    tug_note("warning: %s: %s has earlier rows, but no 'state' file goes with them, so the work "
             "starts again from 0",
             bias->client->label, bias->table.path);
  return TUG_OK;
}

/* Takes the work from the last step before `start` that has a record. Gives the last step that is
 * known to have been biased: a journal that had gone on further would have had another row. */
static tug_status read_work(tug_driver *bias, const tug_journal_row *row, int64_t start,
                            int64_t *served, tug_error *error) {
  tug_bias_state *kept = bias->kept;
  double record[1 + TUG_MAX_LISTED];
  bool found;
  TUG_TRY(tug_work_file_read(&bias->work_file, row->step, record, &found, error));
  /* If the two files disagree there, the journal is a copy, and the records are another run's. */
  bool ignored = row->released || (found && record[0] != kept->work);
  int64_t every = bias->settings->output_every, last = tug_work_file_last_step(&bias->work_file);
  *served =
      row->step + (row->released && every > TUG_JOURNAL_INTERVAL ? every : TUG_JOURNAL_INTERVAL);
  *served = last >= row->step && last < *served - 1 ? last : *served - 1;
  start = row->gap_from > row->step && row->gap_from < start ? row->gap_from : start;
  *served = *served < start - 1 ? *served : start - 1;
  for (int64_t step = *served; !ignored && step > row->step && kept->step == row->step; step--) {
    TUG_TRY(tug_work_file_read(&bias->work_file, step, record, &found, error));
    for (int v = 0; found && v < bias->columns; v++)
      kept->tracks[v].memory = record[1 + v];
    kept->work = found ? record[0] : kept->work;
    kept->step = found ? step : kept->step;
  }
  *served = *served > row->step ? *served : row->step;
  return TUG_OK;
}

static tug_status go_on_from(tug_driver *bias, const tug_journal_row *row,
                             const tug_evaluation *evaluation, const tug_cell *cell,
                             tug_error *error) {
  const char *label = bias->client->label;
  int64_t step = evaluation->step, served, last_row;
  TUG_TRY(tug_journal_load(bias, row, true, error));
  tug_bias_follow_config(bias, bias->kept->pending);
  TUG_TRY(read_work(bias, row, evaluation->start_step, &served, error));
  bias->arrival = (tug_bias_arrival){.continues = served >= step - 1,
                                     .restored = true,
                                     .has_row = row->step == step,
                                     .gap_from = served < step ? served + 1 : step};
  tug_note("%s: continues from step %" PRId64 " of %s", label, served, bias->state_path);
  double misfit = tug_images_recover(&bias->variables, bias->images, cell);
  if (misfit > MISFIT_ANGSTROM + MISFIT_ANGSTROM_PER_STEP * (double)(step - row->step))
    tug_note("warning: %s: a group is %.1f A from where %s has it at step %" PRId64
             "; if that file is another run's, move it away",
             label, misfit, bias->state_path, row->step);
  bool worked = bias->type->work ||
                (tug_bias_is_moving(bias) &&
                 tug_bias_elapsed(bias, 0, step - 1) > tug_bias_elapsed(bias, 0, bias->kept->step));
  if (bias->arrival.continues && bias->kept->step < step - 1 && worked)
    tug_note("warning: %s: the work from step %" PRId64 " to %" PRId64
             " is an estimate, since %s.work does not hold it",
             label, bias->kept->step, step, bias->state_path);
  int64_t from = evaluation->start_step + (row->step == evaluation->start_step);
  TUG_TRY(rewind_outputs(bias, from, &last_row, error));
  TUG_TRY(tug_work_file_cut(&bias->work_file, from, error));
  return tug_resumable_cut(&bias->journal, row->end, error);
}

static tug_status start_again(tug_driver *bias, const tug_journal_row *row,
                              const tug_evaluation *evaluation, const tug_cell *cell,
                              tug_error *error) {
  TUG_TRY(tug_journal_load(bias, row, false, error));
  bool other = tug_images_recover(&bias->variables, bias->images, cell) > MISFIT_ANGSTROM;
  tug_note("%s%s: %s is from an earlier run from step %" PRId64 "%s; it is moved to %s.abandoned",
           other ? "warning: " : "", bias->client->label, bias->state_path, row->step,
           other ? ", with other positions" : "", bias->state_path);
  return begin_anew(bias, evaluation, cell, error);
}

/* A variable of many atoms has no centre to tell by, but its value changes little in a step. */
static bool has_moved(tug_driver *bias, const tug_cell *cell) {
  tug_variable_set *set = &bias->variables;
  bool moved = tug_images_recover(set, bias->images, cell) > MISFIT_ANGSTROM;
  tug_variable_set_evaluate(set);
  for (int v = 0; (set->moment_count || set->pair_count) && v < set->output_count; v++) {
    double last = bias->kept->tracks[v].value;
    moved |= fabs(tug_wrap_value(set->outputs[v]->value - last, set->outputs[v]->traits.period)) >
             MISFIT_VALUE + MISFIT_SHARE * fabs(last);
  }
  return moved;
}

/* No checkpoint that the bias has seen is that early. If the atoms are where they were, the script
 * has only reset its count, and the bias goes on under the new numbers. */
static tug_status go_before_start(tug_driver *bias, const tug_evaluation *evaluation,
                                  const tug_cell *cell, tug_error *error) {
  tug_bias_state *kept = bias->kept;
  int64_t step = evaluation->start_step;
  bool anew = has_moved(bias, cell) && tug_bias_is_moving(bias);
  tug_note("%s%s: the step went back from %" PRId64 " to %" PRId64 ", before its first, so it %s",
           anew ? "warning: " : "", bias->client->label, kept->step, step,
           anew ? "starts anew" : "goes on under the new numbers");
  if (anew)
    return begin_anew(bias, evaluation, cell, error);
  if (bias->fixed_origin == INT64_MAX)
    kept->origin += step - 1 - kept->step;
  kept->step = step - 1;
  kept->first_step = step;
  bias->arrival.resets_work = bias->fixed_origin != INT64_MAX && tug_bias_is_moving(bias);
  bias->arrival.continues = !bias->arrival.resets_work && step == evaluation->step;
  bias->arrival.gap_from = step;
  return tug_work_file_cut(&bias->work_file, INT64_MIN, error);
}

/* Work that was done cannot be taken back, so the rows that account for it stay too. */
static tug_status go_back_without_state(tug_driver *bias, int64_t step, const tug_cell *cell,
                                        tug_error *error) {
  int64_t last_row;
  bias->arrival.resets_work = bias->kept->work != 0;
  tug_note("%s%s: the step went back from %" PRId64 " to %" PRId64
           "; without 'state', the work does not",
           bias->arrival.resets_work ? "warning: " : "", bias->client->label, bias->kept->step,
           step);
  bias->arrival.gap_from = step;
  tug_images_follow(&bias->variables, bias->images, cell, false);
  return bias->arrival.resets_work ? TUG_OK : rewind_outputs(bias, step, &last_row, error);
}

tug_status tug_bias_restart(tug_driver *bias, const tug_evaluation *evaluation,
                            const tug_cell *cell, tug_error *error) {
  bool back = evaluation->kind == TUG_REWIND;
  int64_t start = evaluation->start_step;
  if (back && start < bias->kept->first_step)
    return go_before_start(bias, evaluation, cell, error);
  if (!back)
    forget_preview(bias);
  tug_journal_row row;
  TUG_TRY(tug_journal_find(bias, start, &row, error));
  if (row.number && (back || !is_beginning(&row, start)))
    return go_on_from(bias, &row, evaluation, cell, error);
  if (row.number)
    return start_again(bias, &row, evaluation, cell, error);
  if (back)
    return go_back_without_state(bias, start, cell, error);
  TUG_TRY(tug_journal_check_start(bias, &row, start, error));
  return begin_anew(bias, evaluation, cell, error);
}
