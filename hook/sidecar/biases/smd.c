/* Steered molecular dynamics, as NAMD defines it. kernels/steering/math/smd.h has the spring. The
 * target follows a course, and the work is the trapezoid sum of force times travel. */
#include "hook/base/log.h"
#include "hook/molecule/select/select.h"
#include "hook/sidecar/biases/smd_course.h"
#include "hook/sidecar/biases/smd_reference.h"
#include "hook/sidecar/biases/table.h"

#include <inttypes.h>

static const double PICONEWTONS = 69.479; /* per kcal/mol/A */
enum { LEAST_STATE_INTERVAL = 100 };

typedef struct settings {
  const char *select, *file, *output, *table, *state;
  double k, k2, velocity, direction[3];
  int64_t steps, output_every;
} settings;

#define AT(member) .offset = offsetof(settings, member)
static const tug_key keys[] = {
    {"type", TUG_KEY_OTHER, .required = true},
    {"select", TUG_KEY_TEXT, AT(select)},
    {"file", TUG_KEY_INPUT, AT(file)},
    {"k", TUG_KEY_NUMBER, AT(k), .required = true},
    {"k2", TUG_KEY_NUMBER, AT(k2)},
    {"velocity", TUG_KEY_NUMBER, AT(velocity), .least = -HUGE_VAL},
    {"direction", TUG_KEY_VECTOR, AT(direction), .required = true},
    {"steps", TUG_KEY_INTEGER, AT(steps), .least = 1},
    {"output_every", TUG_KEY_INTEGER, AT(output_every), .fallback = "1", .least = 1},
    {"output", TUG_KEY_OUTPUT, AT(output)},
    {"table", TUG_KEY_OUTPUT, AT(table)},
    {"state", TUG_KEY_OUTPUT, AT(state)},
    {0}};

typedef struct smd {
  struct {
    tug_smd_state pull;
    int64_t anchored;  /* the origin, the reference and the images are set */
    int64_t continued; /* pull.step was steered, so work is counted from it */
    int64_t log_mark, table_mark, journal_mark;
  } kept;
  tug_group group;
  tug_smd_reference reference;
  tug_smd_change change; /* waits for a new step */
  bool changed;          /* at this step */
  tug_table_row row;
  double *first_positions;
  tug_resumable_file log, table, journal;
  tug_smd_job job;
  bool logged; /* pull.step has had its lines */
} smd;

static tug_status validate(const void *given, tug_error *error) {
  const settings *s = given;
  if (!s->select == !s->file)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give either 'select' or 'file'");
  TUG_TRY(tug_smd_aim((double[3]){s->direction[0], s->direction[1], s->direction[2]}, error));
  tug_selection *selection = NULL;
  if (s->select)
    TUG_TRY(tug_selection_parse(s->select, &selection, error));
  tug_selection_destroy(selection);
  return TUG_OK;
}

/* Other spring constants continue a pull; anything else here would make its target jump. */
static uint64_t identify(const smd *self, const settings *s) {
  size_t count = (size_t)self->group.count;
  uint64_t digest = tug_digest(TUG_DIGEST_START, self->group.ids, sizeof(int32_t) * count);
  digest = tug_digest(digest, &s->velocity, sizeof s->velocity);
  digest = tug_digest(digest, s->direction, sizeof s->direction);
  digest = tug_digest(digest, &s->steps, sizeof s->steps);
  return tug_digest(digest, self->reference.positions, s->file ? 3 * sizeof(double) * count : 0);
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  const settings *s = client->settings;
  smd *self = client->self = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  if (s->file) {
    TUG_TRY(tug_smd_reference_read(s->file, run, &self->group, &self->reference, error));
  } else {
    int32_t *ids, count;
    TUG_TRY(tug_select_strictly(s->select, run->structure, &ids, &count, error));
    TUG_TRY(tug_group_create(ids, count, run, &self->group, error));
  }
  self->first_positions = malloc(3 * sizeof(double) * (size_t)self->group.count);
  if (!self->first_positions)
    return TUG_NO_MEMORY(error);
  tug_smd_course *course = &self->kept.pull.course;
  *course = (tug_smd_course){.spring = {.k = s->k, .k2 = s->k2}, .velocity = s->velocity};
  memcpy(course->spring.direction, s->direction, sizeof s->direction);
  memcpy(self->kept.pull.configured, (double[2]){s->k, s->k2}, sizeof self->kept.pull.configured);
  TUG_TRY(tug_smd_aim(course->spring.direction, error));
  self->row = (tug_table_row){NAN, NAN, NAN, NAN, NAN};
  client->lists[TUG_READ] = client->lists[TUG_PUSH] =
      (tug_list){self->group.ids, self->group.count, 0};
  client->wants = TUG_WANT_POSITIONS | TUG_WANT_MASSES;
  client->group_sizes[0] = self->group.count;
  client->result_bytes = sizeof(tug_pull);
  client->state = &self->kept;
  client->state_bytes = sizeof self->kept;
  client->identity = identify(self, s);
  tug_note("%s: %d atoms of %g amu", client->label, self->group.count, self->group.total_mass);
  int64_t rows;
  bool found;
  if (s->state && !run->stride)
    TUG_TRY(tug_smd_state_read(s->state, client->identity, INT64_MIN, NULL, &rows, &found, error));
  return TUG_OK;
}

static tug_status start(tug_client *client, const tug_run *run, tug_error *error) {
  const settings *s = client->settings;
  smd *self = client->self;
  self->logged = self->kept.anchored;
  if (!s->output)
    tug_resumable_use_stdout(&self->log, &self->kept.log_mark);
  TUG_TRY(tug_resumable_open(&self->log, s->output, run, &self->kept.log_mark, error));
  TUG_TRY(tug_table_open(&self->table, s->table, run, &self->kept.table_mark, error));
  return tug_resumable_open(&self->journal, run->stride ? NULL : s->state, run,
                            &self->kept.journal_mark, error);
}

static int64_t state_interval(const settings *s) {
  return s->output_every > LEAST_STATE_INTERVAL ? s->output_every : LEAST_STATE_INTERVAL;
}

/* Adds to `images` the whole cell vectors that bring the group nearest to `goal`, and returns the
 * squared distance that is left. */
static double approach(const tug_cell *cell, const double vectors[9], const double center[3],
                       const double goal[3], double images[3]) {
  double gap[3], n[3];
  for (int c = 0; c < 3; c++)
    gap[c] = center[c] - goal[c];
  tug_cell_shift(vectors, images, gap);
  tug_cell_images(cell, gap, n);
  for (int k = 0; k < 3; k++) {
    n[k] = -n[k];
    images[k] += n[k];
  }
  tug_cell_shift(vectors, n, gap);
  return tug_dot(gap, gap);
}

static void begin(tug_client *client, const tug_event *event, const tug_cell *cell,
                  const double center[3]) {
  const settings *s = client->settings;
  smd *self = client->self;
  tug_smd_state *pull = &self->kept.pull;
  double here[3] = {center[0], center[1], center[2]}, gap[3], n[3];
  tug_cell_shift(event->cell, pull->images, here);
  if (tug_dot(pull->images, pull->images) > 0)
    tug_note("%s: the group is split over the boundary, and is made whole", client->label);
  tug_smd_course *course = &pull->course;
  double *reference = course->spring.reference;
  course->origin = s->file ? 0 : event->step;
  if (!s->steps || __builtin_add_overflow(course->origin, s->steps, &course->end))
    course->end = INT64_MAX;
  memcpy(reference, here, sizeof here);
  if (s->file)
    tug_smd_reference_center(&self->reference, &self->group, cell, reference);
  tug_spring spring = tug_smd_spring_at(course, event->step);
  for (int c = 0; c < 3; c++)
    gap[c] = here[c] - reference[c] - spring.travel * spring.direction[c];
  tug_cell_images(cell, gap, n);
  if (tug_dot(n, n) > 0)
    tug_note("warning: %s: the group is %.1f A from its target, in another periodic image; %s may "
             "have been wrapped differently from the run",
             client->label, sqrt(tug_dot(gap, gap)), s->file);
  tug_note("%s: the target is at %.8g %.8g %.8g at step %" PRId64, client->label, reference[0],
           reference[1], reference[2], course->origin);
}

/* At the first step, and when the step goes back to a checkpoint. */
static tug_status anchor(tug_client *client, const tug_event *event, const tug_backend *backend,
                         tug_error *error) {
  const settings *s = client->settings;
  smd *self = client->self;
  tug_smd_state *pull = &self->kept.pull;
  tug_cell cell;
  if (!tug_cell_make(event->cell, &cell))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the cell at step %" PRId64 " is flat or not finite",
                    event->step);
  TUG_TRY(backend->memory->copy(self->first_positions, client->buffers.positions,
                                3 * sizeof(double) * (size_t)self->group.count,
                                backend->queue.stream, error));
  TUG_TRY(backend->memory->finish(backend->queue.stream, error));
  double center[3], images[3];
  tug_group_weigh(&self->group, self->first_positions, &cell, center, images);
  int64_t rows = 0;
  bool found = false;
  if (self->journal.path)
    TUG_TRY(
        tug_smd_state_read(s->state, client->identity, event->step, pull, &rows, &found, error));
  if (rows && !found)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s starts after step %" PRId64
                    ", where this run is; move it away to start a new pull",
                    s->state, event->step);
  self->kept.anchored = true;
  self->kept.continued = found && event->step - pull->step <= state_interval(s);
  self->logged = false;
  /* A restarted engine may have kept its image counts, or lost them. */
  if (!found || approach(&cell, event->cell, center, pull->center, images) <
                    approach(&cell, event->cell, center, pull->center, pull->images))
    memcpy(pull->images, images, sizeof images);
  if (found)
    tug_note("%s: continues from step %" PRId64 " of %s", client->label, pull->step, s->state);
  else
    begin(client, event, &cell, center);
  return TUG_OK;
}

static void take_change(tug_client *client, const tug_event *event) {
  const settings *s = client->settings;
  smd *self = client->self;
  tug_smd_state *pull = &self->kept.pull;
  tug_smd_change *change = &self->change;
  if (pull->configured[0] != s->k && !(change->given & TUG_SET_K))
    change->k = s->k, change->given |= TUG_SET_K;
  if (pull->configured[1] != s->k2 && !(change->given & TUG_SET_K2))
    change->k2 = s->k2, change->given |= TUG_SET_K2;
  /* Turning needs to know where the group is. */
  if (!change->given || ((change->given & TUG_SET_DIRECTION) && !self->kept.continued))
    return;
  tug_smd_change_apply(change, event->step, self->kept.continued, pull);
  memcpy(pull->configured, (double[2]){s->k, s->k2}, sizeof pull->configured);
  *change = (tug_smd_change){0};
  self->changed = true;
  const tug_spring *spring = &pull->course.spring;
  tug_note("%s: from step %" PRId64 ", k is %g, k2 %g, the velocity %g and the direction %g %g %g",
           client->label, event->step, spring->k, spring->k2, pull->course.velocity,
           spring->direction[0], spring->direction[1], spring->direction[2]);
}

static tug_status compute(tug_client *client, const tug_event *event, const tug_backend *backend,
                          tug_error *error) {
  smd *self = client->self;
  tug_smd_state *pull = &self->kept.pull;
  if (event->flags & TUG_EVENT_NEW_STEP) {
    bool back = self->kept.anchored && event->step < pull->step;
    bool gap = (event->flags & TUG_EVENT_FIRST) && event->step > pull->step + 1;
    if (back || gap)
      self->kept.continued = false;
    if (back)
      tug_note("%s: the step went back from %" PRId64 " to %" PRId64 "%s", client->label,
               pull->step, event->step,
               self->journal.path ? "" : "; without 'state', the work does not");
    if (!self->kept.anchored || (back && self->journal.path))
      TUG_TRY(anchor(client, event, backend, error));
    take_change(client, event);
  }
  tug_smd_job *job = &self->job;
  *job = (tug_smd_job){.spring = tug_smd_spring_at(&pull->course, event->step),
                       .count = client->buffers.counts[TUG_READ],
                       .positions = client->buffers.positions,
                       .masses = client->buffers.masses,
                       .total_mass = self->group.total_mass,
                       .forces = client->buffers.forces,
                       .result = client->result};
  if (!self->kept.anchored) /* a trial before the first step meets no spring */
    job->spring.k = job->spring.k2 = 0;
  tug_cell_shift(event->cell, pull->images, job->offset);
  return backend->kernels->smd(job, backend->queue, error);
}

static tug_status report(smd *self, const settings *s, const tug_event *event, const tug_pull *now,
                         tug_error *error) {
  if (event->step % s->output_every != 0)
    return TUG_OK;
  bool title = event->step / s->output_every % 100 == 0;
  TUG_TRY(tug_resumable_print(&self->log, error, "%sSMD  %" PRId64 " %g %g %g %g %g %g\n",
                              title ? "SMDTITLE: TS   CURRENT_POSITION         FORCE\n" : "",
                              event->step, now->center[0], now->center[1], now->center[2],
                              PICONEWTONS * now->force[0] + 0, PICONEWTONS * now->force[1] + 0,
                              PICONEWTONS * now->force[2] + 0));
  return tug_table_write(&self->table, event, &self->row, error);
}

static tug_status finish(tug_client *client, const tug_event *event, tug_error *error) {
  const settings *s = client->settings;
  smd *self = client->self;
  tug_smd_state *pull = &self->kept.pull;
  const tug_pull *now = client->result;
  client->energy = now->energy;
  for (int i = 0; i < 9; i++)
    client->virial[i] = now->force[i / 3] * self->job.offset[i % 3];
  if (!(event->flags & TUG_EVENT_NEW_STEP))
    return TUG_OK;
  double travel = self->job.spring.travel, force = tug_dot(now->force, self->job.spring.direction);
  bool first = !self->kept.continued, repeated = self->logged && event->step == pull->step;
  if (!first)
    pull->work += 0.5 * (pull->force + force) * (travel - pull->travel);
  pull->step = event->step;
  pull->travel = travel;
  pull->force = force;
  memcpy(pull->center, now->center, sizeof pull->center);
  self->kept.continued = self->logged = true;
  self->row = (tug_table_row){now->extension, travel, force, now->energy, pull->work};
  if (first || self->changed || event->step % state_interval(s) == 0)
    TUG_TRY(tug_smd_state_write(&self->journal, client->identity, pull, error));
  self->changed = false;
  return repeated ? TUG_OK : report(self, s, event, now, error);
}

static void describe(tug_client *client, tug_report *report) {
  const smd *self = client->self;
  const tug_smd_course *course = &self->kept.pull.course;
  tug_report_integer(report, "atoms", self->group.count);
  tug_report_number(report, "k", course->spring.k);
  tug_report_number(report, "k2", course->spring.k2);
  tug_report_number(report, "velocity", course->velocity);
  tug_report_vector(report, "direction", course->spring.direction);
  tug_table_describe(&self->row, report);
}

static tug_status set(tug_client *client, const char *key, const char *value, bool apply,
                      tug_error *error) {
  tug_smd_change trial = {0};
  return tug_smd_change_parse(key, value, apply ? &((smd *)client->self)->change : &trial, error);
}

static tug_status stop(tug_client *client, tug_error *error) {
  smd *self = client->self;
  const tug_smd_state *pull = &self->kept.pull;
  if (!self->kept.anchored)
    return TUG_OK;
  tug_note("%s: by step %" PRId64 " the target has moved %g A, and the work is %.10g kcal/mol",
           client->label, pull->step, pull->travel, pull->work);
  return tug_smd_state_write(&self->journal, client->identity, pull, error);
}

static void destroy(tug_client *client) {
  smd *self = client->self;
  if (!self)
    return;
  tug_resumable_close(&self->log);
  tug_resumable_close(&self->table);
  tug_resumable_close(&self->journal);
  tug_group_destroy(&self->group);
  free(self->reference.positions);
  free(self->first_positions);
  free(self);
}

const tug_client_type tug_smd_client = {.name = "smd",
                                        .keys = keys,
                                        .settings_size = sizeof(settings),
                                        .validate = validate,
                                        .create = create,
                                        .start = start,
                                        .compute = compute,
                                        .finish = finish,
                                        .describe = describe,
                                        .set = set,
                                        .stop = stop,
                                        .destroy = destroy};
