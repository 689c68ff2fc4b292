/* F = k (R0 + offset - R) on the centre of mass R, cut down to the cap. The work is that of F along
 * the path of R, by the trapezoid rule. */
#include "hook/sidecar/clients/push_log.h"
#include "hook/sidecar/clients/watch/guests.h"

static const double SPRING = 10; /* kcal/mol/A^2: soft beside any bond, so no step is too long */
enum { STEPS_BETWEEN_ROWS = 100 };

typedef struct drag_state {
  int64_t begun, ended, step, row_step;
  double origin[3], offset[3];
  double center[3], force[3], work; /* at `step` */
} drag_state;

typedef struct drag {
  drag_state state;
  double aim[3];
  bool released;
  tug_center_sums sums, *sum_list[1];
  tug_push_log log;
} drag;

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  const tug_drag_settings *s = client->settings;
  drag *self = client->self = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  int32_t *ids, count;
  tug_status status = tug_ranges_parse(s->atoms, run->structure->atom_count, &ids, &count, error);
  if (status != TUG_OK) {
    free(ids);
    return status;
  }
  TUG_TRY(tug_groups_add(&self->sums.groups, ids, count, run->structure, error));
  TUG_TRY(tug_groups_complete(&self->sums.groups, run->structure, run->whole, error));
  self->sum_list[0] = &self->sums;
  client->request.sums =
      (tug_sums){.centers = self->sum_list, .center_set_count = 1, .gives_slopes = true};
  client->state = (tug_state){&self->state, sizeof self->state, .identity = TUG_DRAG_IDENTITY};
  return TUG_OK;
}

static tug_status start(tug_client *client, const tug_run *run, tug_error *error) {
  drag *self = client->self;
  tug_push_log_name(&self->log, run, "watch");
  /* A successor must answer the held step, whatever has become of the file. */
  return run->resuming ? TUG_OK : tug_push_log_open(&self->log, error);
}

void tug_drag_aim(tug_client *client, const double offset[3]) {
  memcpy(((drag *)client->self)->aim, offset, sizeof(double[3]));
}

void tug_drag_release(tug_client *client) {
  ((drag *)client->self)->released = true;
}

/* Trials and repeats feel the spring as it was at the last step. */
static tug_status compute(tug_client *client, const tug_evaluation *evaluation,
                          const tug_backend *backend, tug_error *error) {
  (void)backend, (void)error;
  drag *self = client->self;
  const drag_state *state = &self->state;
  double cap = ((const tug_drag_settings *)client->settings)->max_force, stretch[3] = {0};
  bool moves = tug_is_new_step(evaluation);
  self->released |= state->begun && tug_is_restart(evaluation);
  for (int c = 0; c < 3 && state->begun && !state->ended && !(moves && self->released); c++)
    stretch[c] =
        state->origin[c] + (moves ? self->aim : state->offset)[c] - self->sums.centers[0][c];
  double length = sqrt(tug_dot(stretch, stretch)), linear = fmin(length, cap / SPRING);
  for (int c = 0; c < 3; c++)
    self->sums.forces[0][c] = length > 0 ? SPRING * linear * stretch[c] / length : 0;
  client->outcome.energy = SPRING * linear * (length - linear / 2);
  return TUG_OK;
}

static void write_row(tug_client *client, int64_t step) {
  drag *self = client->self;
  self->state.row_step = step;
  tug_push_log_add(&self->log, step, ((const tug_drag_settings *)client->settings)->atoms,
                   self->state.force, self->state.work);
}

static tug_status finish(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  (void)error;
  drag *self = client->self;
  drag_state *state = &self->state;
  const double *center = self->sums.centers[0], *force = self->sums.forces[0];
  if (!tug_is_new_step(evaluation) || state->ended)
    return TUG_OK;
  bool aimed = false;
  for (int c = 0; c < 3; c++) {
    aimed |= state->offset[c] != self->aim[c];
    if (!state->begun)
      state->origin[c] = center[c];
    else if (!tug_is_restart(evaluation))
      state->work += (state->force[c] + force[c]) / 2 * (center[c] - state->center[c]);
    state->center[c] = center[c];
    state->force[c] = force[c];
    state->offset[c] = state->begun ? self->aim[c] : 0;
  }
  state->step = evaluation->step;
  state->ended = self->released;
  if (!state->begun || aimed || state->ended || state->step - state->row_step >= STEPS_BETWEEN_ROWS)
    write_row(client, state->step);
  state->begun = 1;
  return TUG_OK;
}

static void describe(tug_client *client, tug_report *report) {
  const drag *self = client->self;
  tug_report_integer(report, "atoms", self->sums.groups.items[0].count);
  tug_report_numbers(report, "force", self->state.force, 3);
  tug_report_number(report, "work", self->state.work);
}

static tug_status stop(tug_client *client, tug_error *error) {
  (void)error;
  drag_state *state = &((drag *)client->self)->state;
  memset(state->force, 0, sizeof state->force);
  if (state->begun && !state->ended)
    write_row(client, state->step + 1);
  return TUG_OK;
}

static void destroy(tug_client *client) {
  drag *self = client->self;
  if (!self)
    return;
  tug_push_log_close(&self->log);
  tug_groups_destroy(&self->sums.groups);
  free(self);
}

const tug_client_type tug_drag_client = {.schema.name = "drag",
                                         .create = create,
                                         .start = start,
                                         .steering = {.compute = compute, .finish = finish},
                                         .describe = describe,
                                         .stop = stop,
                                         .destroy = destroy};
