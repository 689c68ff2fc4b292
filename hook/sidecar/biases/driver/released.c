/* What release 0.1.0 kept of a bias: the rows of SMD's state file, and the records that its sidecar
 * left in a running simulation. These layouts are fixed. */
#include "hook/sidecar/biases/smd.h"

typedef struct released_pull {
  double k, k2, direction[3], reference[3], origin_travel, velocity;
  int64_t origin, end;
  double configured[2], images[3];
  int64_t step;
  double center[3], travel, force, work;
  int64_t anchored, continued, marks[3]; /* only in a simulation */
} released_pull;

static const char *const TERMS[] = {"k", "target", "velocity", "steps", "lower", "upper", "force"};
enum { TERM_COUNT = sizeof TERMS / sizeof *TERMS };

/* For `position` there follow the reference's cell and, unless a file has it, the reference. */
typedef struct released_restraint {
  double terms[TERM_COUNT];
  int64_t origin;
  double configured[TERM_COUNT], images[3];
  int64_t anchored, stepped, step;
  double position, target, force, energy, work;
  int64_t marks[2];
} released_restraint;

/* The release kept no first step, so none counts as earlier than it. */
static void resume(tug_driver *bias, int64_t step, int64_t origin, double work) {
  tug_bias_state *kept = bias->kept;
  kept->begun = true;
  kept->step = step;
  kept->first_step = INT64_MIN;
  kept->origin = origin;
  kept->work = work;
  memset(bias->images->cell, 0, sizeof bias->images->cell);
}

static void take_pull(tug_driver *bias, const released_pull *old) {
  double steps = old->end == INT64_MAX ? NAN : fmax((double)old->end - (double)old->origin, 0);
  resume(bias, old->step, old->origin, old->work);
  for (int c = 0; c < 3; c++) {
    tug_bias_track *track = &bias->kept->tracks[c];
    const double parameters[TUG_SMD_PARAMETERS] = {
        old->velocity,     steps, old->k, old->k2, old->direction[c], old->reference[c],
        old->origin_travel};
    memcpy(track->parameters, parameters, sizeof parameters);
    memcpy(&track->configured[TUG_SMD_K], old->configured, sizeof old->configured);
    track->value = bias->images->centers->center[c] = old->center[c];
    track->memory = c ? 0 : old->force;
    bias->images->centers->images[c] = old->images[c];
  }
}

bool tug_released_read_row(tug_driver *bias, const char *line, bool load) {
  released_pull row;
  double *vectors[] = {row.reference, row.direction, row.images, row.center};
  double *scalars[] = {&row.origin_travel, &row.velocity, &row.k,     &row.k2,  row.configured,
                       row.configured + 1, &row.travel,   &row.force, &row.work};
  char *at;
  row.step = strtoll(line, &at, 10);
  row.origin = strtoll(at, &at, 10);
  row.end = strtoll(at, &at, 10);
  for (int i = 0; i < 21; i++) {
    const char *start = at;
    double *number = i < 12 ? vectors[i / 3] + i % 3 : scalars[i - 12];
    *number = strtod(start, &at);
    if (at == start || !isfinite(*number))
      return false;
  }
  if (bias->type != &tug_smd_bias || at[strspn(at, " \t")] != ';')
    return false;
  if (load)
    take_pull(bias, &row);
  return true;
}

static const tug_key *find_key(const tug_driver *bias, const char *name) {
  return tug_key_named(bias->client->type->schema.keys, name);
}

static uint64_t digest_setting(const tug_driver *bias, uint64_t digest, const char *name,
                               size_t bytes) {
  const tug_key *key = find_key(bias, name);
  return key ? tug_digest(digest, (const char *)bias->settings + key->offset, bytes) : digest;
}

static uint64_t digest_group(uint64_t digest, const tug_groups *groups, int g) {
  return tug_digest(digest, groups->items[g].ids, sizeof(int32_t) * (size_t)groups->items[g].count);
}

static uint64_t identify_restraint(const tug_driver *bias) {
  const tug_bias_settings *s = bias->settings;
  const tug_spring_sums *springs = &bias->springs;
  const tug_groups *groups = springs->count ? NULL : &bias->variables.sums[0]->groups;
  const tug_key *target = find_key(bias, "target");
  const char *name = bias->client->type->schema.name;
  double length = sqrt(tug_dot(s->distance.direction, s->distance.direction));
  double course[8] = {[7] = s->distance.nearest}, steps = s->parameters[TUG_STEPS].items[0];
  for (int c = 0; length > 0 && c < 3; c++)
    course[c] = s->distance.direction[c] / length;
  course[4] = s->parameters[TUG_VELOCITY].items[0];
  if (target) {
    course[3] = s->parameters[tug_bias_parameter_of(target)].items[0];
    course[5] = isnan(steps) ? HUGE_VAL : steps;
    course[6] = isnan(s->start.items[0]) ? (double)INT64_MIN : s->start.items[0];
  }
  uint64_t digest = tug_digest(TUG_DIGEST_START, name, strlen(name));
  digest = groups ? digest_group(digest, groups, 0)
                  : tug_digest(digest, springs->ids, sizeof(int32_t) * (size_t)springs->count);
  digest = digest_setting(bias, tug_digest(digest, course, sizeof course), "each", sizeof(bool));
  digest = digest_setting(bias, digest_setting(bias, digest, "axes", sizeof(int)), "scale",
                          sizeof(bool));
  if (springs->references && !bias->captures)
    return tug_digest(digest, springs->references, sizeof(double[3]) * (size_t)springs->count);
  return groups ? digest_group(digest, groups, 1) : digest;
}

static void take_restraint(tug_driver *bias, const released_restraint *old) {
  tug_bias_track *track = bias->kept->tracks;
  resume(bias, old->step, old->origin, old->work);
  for (int t = 0; t < TERM_COUNT; t++) {
    const tug_key *key = find_key(bias, TERMS[t]);
    int p = key ? tug_bias_parameter_of(key) : -1;
    if (p < 0 || (p < TUG_OWN && !find_key(bias, "target")))
      continue;
    track->parameters[p] = isinf(old->terms[t]) ? NAN : old->terms[t];
    track->configured[p] = isinf(old->configured[t]) ? NAN : old->configured[t];
  }
  track->value = old->position;
  track->memory = bias->type->work ? old->position : old->force;
  /* It kept only the difference of the groups' images, and not their centres. */
  for (int g = 0; g < bias->variables.center_count; g++)
    for (int c = 0; c < 3; c++) {
      bias->images->centers[g].images[c] = g ? 0 : old->images[c];
      bias->images->centers[g].center[c] = NAN;
    }
}

bool tug_bias_migrate(tug_client *client, const tug_state *record, int64_t *last_step) {
  tug_driver *bias = client->self;
  released_pull pull;
  released_restraint restraint;
  if (bias->type == &tug_smd_bias) {
    if (record->identity != client->state.identity || record->bytes != sizeof pull)
      return false;
    if (((released_pull *)memcpy(&pull, record->data, sizeof pull))->anchored)
      take_pull(bias, &pull);
  } else {
    size_t own = bias->springs.references ? sizeof(double[9]) + client->state.tail_bytes : 0;
    if (bias->settings->variables.count || record->identity != identify_restraint(bias) ||
        record->bytes != sizeof restraint + own)
      return false;
    memcpy(&restraint, record->data, sizeof restraint);
    memcpy(bias->reference_cell, (const char *)record->data + sizeof restraint, own);
    bias->kept->captured = restraint.anchored;
    if (restraint.stepped)
      take_restraint(bias, &restraint);
  }
  *last_step = bias->kept->begun ? bias->kept->step : INT64_MIN;
  return true;
}
