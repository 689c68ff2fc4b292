/* The work is that of changing the bias: the trapezoid sum of dU / d(schedule) over the schedule's
 * travel, and the energy that each live change adds. For that, a step with a change is read twice.
 */
#include "hook/sidecar/biases/driver/driver.h"

#include "hook/sidecar/variables/images.h"

static void read_potential(const tug_driver *bias, tug_bias_reading *reading) {
  memset(reading->terms, 0, sizeof *reading->terms * (size_t)bias->count);
  reading->energy = bias->type->potential
                        ? bias->type->potential(reading->inputs, bias->count, reading->terms)
                        : 0;
}

static void take_inputs(const tug_driver *bias, int64_t step, tug_bias_reading *reading) {
  tug_bias_fill_inputs(bias, step, reading->inputs);
  for (int v = 0; v < bias->variables.output_count; v++)
    reading->inputs[v].value = bias->variables.outputs[v]->value;
}

static tug_status begin(tug_driver *bias, const tug_cell *cell, int64_t step, tug_error *error) {
  tug_bias_state *kept = bias->kept;
  kept->begun = true;
  kept->step = kept->first_step = step;
  kept->origin = kept->origin == INT64_MAX ? step : kept->origin;
  for (int v = 0; v < bias->variables.output_count; v++)
    for (int p = 0; p < bias->type->parameter_count; p++) {
      double *parameter = &kept->tracks[v].parameters[p];
      if (!(bias->type->automatic >> p & 1))
        continue;
      *parameter = isnan(*parameter) ? bias->variables.outputs[v]->value : *parameter;
      tug_note("%s: the target is %.10g at step %" PRId64, bias->variables.outputs[v]->label,
               *parameter, kept->origin);
    }
  return bias->type->begin ? bias->type->begin(bias, cell, step, error) : TUG_OK;
}

/* A change that counts from the last step is booked at that step's values. */
static void change_from_last_step(tug_driver *bias, int64_t step) {
  tug_bias_state *kept = bias->kept;
  tug_bias_fill_inputs(bias, kept->step, bias->before_change.inputs);
  read_potential(bias, &bias->before_change);
  tug_bias_apply_change(bias, bias->before_change.inputs, kept->step, step);
  tug_bias_fill_inputs(bias, kept->step, bias->now.inputs);
  read_potential(bias, &bias->now);
  kept->work += bias->now.energy - bias->before_change.energy;
  for (int v = 0; v < bias->count; v++)
    kept->tracks[v].memory = bias->now.terms[v].memory;
}

/* Leaves in `before_change` the inputs with which the step is reached. */
static void advance_schedule(tug_driver *bias, int64_t step) {
  const tug_bias_state *kept = bias->kept;
  bool early = bias->type->change && bias->arrival.continues && !bias->arrival.restored;
  bias->springs.waits = kept->pending && bias->springs.settled;
  bias->changed =
      kept->pending && !bias->springs.waits && tug_bias_has_change(bias, early ? kept->step : step);
  if (bias->changed && early)
    change_from_last_step(bias, step);
  for (int v = 0; v < bias->columns && bias->type->potential; v++)
    bias->travel[v] = kept->tracks[v].parameters[TUG_VELOCITY] *
                      (tug_bias_elapsed(bias, v, step) - tug_bias_elapsed(bias, v, kept->step));
  if (bias->changed)
    take_inputs(bias, step, &bias->before_change);
  if (bias->changed && !early)
    tug_bias_apply_change(bias, bias->before_change.inputs, step, step);
}

static void aim_springs(tug_driver *bias, const tug_cell *cell, int64_t step) {
  tug_spring_sums *springs = &bias->springs;
  if (!bias->kept->captured) {
    memcpy(bias->reference_cell, cell->vector, sizeof cell->vector);
    bias->kept->captured = true;
    springs->capture = bias->captures;
    bias->client->state.tail_revision++;
  }
  if (springs->capture)
    tug_note("%s: the reference is where the atoms are at step %" PRId64, bias->client->label,
             step);
  springs->compare = bias->changed;
  for (int w = 0; w <= bias->changed; w++) {
    tug_bias_input *input = w ? bias->before_change.inputs : bias->now.inputs;
    input->springs = &springs->readings[w];
    springs->wells[w] =
        bias->type->aim_springs(bias, input->parameters, cell, &springs->springs.frame);
  }
  const double *parameters = bias->kept->tracks->parameters;
  tug_well first = bias->type->aim_springs(bias, parameters, cell, &springs->springs.frame);
  double velocity = bias->type->scheduled & bias->type->positions ? parameters[TUG_VELOCITY] : 0;
  springs->springs.walls = (tug_walls){first.lower, first.upper, velocity,
                                       (double)bias->kept->origin, parameters[TUG_STEPS]};
}

static tug_status arrive(tug_driver *bias, const tug_evaluation *evaluation, const tug_cell *cell,
                         tug_error *error) {
  bool gap = evaluation->kind == TUG_GAP;
  bias->changed = false;
  bias->arrival =
      (tug_bias_arrival){.continues = evaluation->kind == TUG_NEXT,
                         .gap_from = gap ? evaluation->last_step + 1 : evaluation->step};
  if (tug_is_restart(evaluation))
    return tug_bias_restart(bias, evaluation, cell, error);
  if (!evaluation->stepped)
    return tug_bias_preview(bias, evaluation->step, cell, error);
  tug_images_follow(&bias->variables, bias->images, cell, !gap);
  return TUG_OK;
}

tug_status tug_bias_compute(tug_client *client, const tug_evaluation *evaluation,
                            const tug_backend *backend, tug_error *error) {
  (void)backend;
  tug_driver *bias = client->self;
  tug_cell cell;
  if (!tug_cell_make(evaluation->cell, &cell))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the cell at step %" PRId64 " is flat or not finite",
                    evaluation->step);
  TUG_TRY(arrive(bias, evaluation, &cell, error));
  tug_variable_set_evaluate(&bias->variables);
  for (int v = 0; v < bias->variables.output_count; v++)
    if (!isfinite(bias->variables.outputs[v]->value))
      return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                      "at step %" PRId64
                      " a position or a variable is not finite; no bias was applied",
                      evaluation->step);
  if (bias->arrival.begins)
    TUG_TRY(begin(bias, &cell, evaluation->step, error));
  if (bias->type->learning)
    TUG_TRY(bias->type->learning->prepare(bias, evaluation, error));
  if (tug_is_new_step(evaluation))
    advance_schedule(bias, evaluation->step);
  take_inputs(bias, evaluation->step, &bias->now);
  if (bias->springs.count) {
    aim_springs(bias, &cell, evaluation->step);
    return TUG_OK;
  }
  read_potential(bias, &bias->now);
  for (int v = 0; v < bias->count; v++)
    bias->variables.outputs[v]->slope += bias->now.terms[v].slope;
  tug_variable_set_push(&bias->variables, client->outcome.virial);
  return TUG_OK;
}

static void add_work(tug_driver *bias) {
  const tug_bias_reading *reached = bias->changed ? &bias->before_change : &bias->now;
  if (bias->changed)
    read_potential(bias, &bias->before_change);
  for (int v = 0; v < bias->columns; v++) {
    const tug_bias_input *input = &reached->inputs[v];
    const tug_bias_term *term = &reached->terms[v];
    bias->kept->work += bias->type->work ? bias->type->work(input, term, bias->travel[v])
                                         : 0.5 * (input->memory + term->memory) * bias->travel[v];
  }
  if (!bias->type->work)
    bias->kept->work += bias->now.energy - reached->energy;
}

/* A step needs a record of its own unless its work is that of the journal's last row, and stays so
 * over the next step. */
static tug_status save_step(tug_driver *bias, bool needs_row, tug_error *error) {
  const tug_bias_state *kept = bias->kept;
  if (needs_row || !kept->journal_titled)
    TUG_TRY(tug_journal_write(bias, error));
  bool working = bias->type->work || kept->work != kept->journal_work;
  double record[1 + TUG_MAX_LISTED];
  record[0] = kept->work;
  for (int v = 0; v < bias->columns; v++) {
    record[1 + v] = kept->tracks[v].memory;
    working |= kept->tracks[v].parameters[TUG_VELOCITY] != 0 &&
               tug_bias_elapsed(bias, v, kept->step + 1) > tug_bias_elapsed(bias, v, kept->step);
  }
  return tug_work_file_write(&bias->work_file, kept->step, working ? record : NULL, error);
}

/* The state file is written last, so the table holds every step that a restart can go on from. */
tug_status tug_bias_finish(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  tug_driver *bias = client->self;
  tug_bias_state *kept = bias->kept;
  const tug_bias_arrival *arrival = &bias->arrival;
  int64_t step = evaluation->step;
  if (bias->springs.count)
    read_potential(bias, &bias->now);
  client->outcome.energy = bias->now.energy;
  if (!tug_is_new_step(evaluation))
    return TUG_OK;
  if (arrival->continues && bias->type->potential)
    add_work(bias);
  bool needs_row = !arrival->continues || bias->changed || step < kept->journal_step;
  bias->row_is_due = floor((double)step / TUG_JOURNAL_INTERVAL) * TUG_JOURNAL_INTERVAL >
                     (double)kept->journal_step;
  kept->step = step;
  for (int v = 0; v < bias->count; v++) {
    kept->tracks[v].value = bias->now.inputs[v].value;
    kept->tracks[v].memory = bias->now.terms[v].memory;
    bias->shown[v] = bias->now.terms[v];
  }
  bias->shown_energy = bias->now.energy;
  bias->read = true;
  memcpy(bias->images, bias->variables.images, tug_variable_set_image_bytes(&bias->variables));
  if (arrival->gap_from < step)
    tug_note("warning: %s: steps %" PRId64 " to %" PRId64 " ran without it", client->label,
             arrival->gap_from, step - 1);
  TUG_TRY(tug_table_write(bias, evaluation, error));
  if (bias->type->print_log && !arrival->has_row && step % bias->settings->output_every == 0)
    TUG_TRY(bias->type->print_log(bias, step, error));
  if (!bias->type->learning)
    return bias->journal.path ? save_step(bias, needs_row || bias->row_is_due, error) : TUG_OK;
  bias->type->learning->learn(bias, step);
  bias->unsaved = true;
  /* If a kill loses a row that is only due, the next step writes one. Any other cannot wait. */
  needs_row |= !kept->journal_titled;
  bias->row_is_due &= !needs_row;
  return needs_row ? tug_journal_write(bias, error) : TUG_OK;
}

tug_status tug_bias_replied(tug_client *client, tug_error *error) {
  tug_driver *bias = client->self;
  if (!bias->unsaved)
    return TUG_OK;
  bias->unsaved = false;
  TUG_TRY(bias->type->learning->save(bias, error));
  return bias->journal.path ? save_step(bias, bias->row_is_due, error) : TUG_OK;
}
