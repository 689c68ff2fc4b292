/* What `mdtug watch` draws of a bias, beyond what `mdtug status` shows. */
#include "hook/base/ranges.h"
#include "hook/sidecar/biases/driver/driver.h"

enum { MOST_GROUPS = 16 }; /* since this is written between two steps */

static void describe_atoms(tug_report *report, const int32_t *ids, int32_t count) {
  char ranges[TUG_RANGES_SIZE];
  tug_ranges_print(ids, count, ranges);
  tug_report_text(report, "atoms", ranges);
}

/* SMD's variables are x, y and z, and its one column is along its direction, which can be set. */
static double slope_of(const tug_driver *bias, int v, int c) {
  if (bias->columns == bias->count)
    return bias->variables.outputs[v]->point.center_slopes[0][c];
  const tug_key *direction = tug_key_named(bias->client->type->schema.keys, "direction");
  return bias->kept->tracks[c].parameters[tug_bias_parameter_of(direction)];
}

/* How far a distance's first group would have to move for the distance to meet its target. */
static void describe_target(const tug_driver *bias, const tug_center_sums *sums,
                            tug_report *report) {
  double move[3] = {0};
  bool aimed = false;
  for (int v = 0; v < bias->variables.output_count && v < bias->columns; v++) {
    const tug_variable *variable = bias->variables.outputs[v];
    double gap = bias->shown[v].target - bias->shown[v].position;
    if (variable->sums != sums || variable->definition->type != &tug_distance_variable ||
        isnan(gap))
      continue;
    aimed = true;
    for (int c = 0; c < 3; c++)
      move[c] += gap * slope_of(bias, v, c);
  }
  if (aimed)
    tug_report_numbers(report, "to_target", move, 3);
}

/* Atoms that have no one centre and force are only coloured. */
static void describe_set(tug_report *report, const int32_t *ids, int32_t count) {
  tug_report_open(report, NULL, '{');
  describe_atoms(report, ids, count);
  tug_report_close(report, '{');
}

static void describe_groups(const tug_driver *bias, tug_report *report) {
  const tug_variable_set *set = &bias->variables;
  tug_report_open(report, "groups", '[');
  if (bias->springs.count)
    describe_set(report, bias->springs.ids, bias->springs.count);
  for (int i = 0; i < set->moment_count && i < MOST_GROUPS; i++)
    describe_set(report, set->moments[i]->sets[0].ids, set->moments[i]->sets[0].count);
  for (int i = 0; i < set->pair_count && i < MOST_GROUPS; i++)
    describe_set(report, set->pairs[i]->ids[0], set->pairs[i]->counts[0]);
  for (int i = 0, shown = 0; bias->read && i < bias->variables.sum_count; i++) {
    const tug_center_sums *sums = bias->variables.sums[i];
    for (int g = 0; g < sums->groups.count && shown < MOST_GROUPS; g++, shown++) {
      tug_report_open(report, NULL, '{');
      describe_atoms(report, sums->groups.items[g].ids, sums->groups.items[g].count);
      tug_report_numbers(report, "center", bias->images->centers[shown].center, 3);
      tug_report_numbers(report, "force", sums->forces[g], 3);
      if (g == 0 && bias->type->potential)
        describe_target(bias, sums, report);
      tug_report_close(report, '{');
    }
  }
  tug_report_close(report, '[');
}

void tug_bias_describe_scene(const tug_driver *bias, tug_report *report) {
  tug_report_open(report, "variables", '[');
  for (int v = 0; v < bias->columns; v++) {
    const tug_variable *variable = bias->springs.count ? NULL : bias->variables.outputs[v];
    bool named = variable && variable->definition->name;
    tug_report_open(report, NULL, '{');
    tug_report_text(report, "name", named ? variable->definition->name : "position");
    tug_report_text(report, "unit", variable ? variable->traits.unit : "A");
    tug_report_number(report, "value",
                      !bias->read             ? NAN
                      : bias->type->potential ? bias->shown[v].position
                                              : bias->kept->tracks[v].value);
    tug_report_close(report, '{');
  }
  tug_report_close(report, '[');
  tug_report_open(report, "settings", '[');
  for (const tug_key *key = bias->client->type->schema.keys; key->name; key++)
    if (tug_bias_parameter_of(key) >= 0) {
      tug_report_open(report, NULL, '{');
      tug_report_text(report, "name", key->name);
      tug_report_text(report, "help", key->help ? key->help : "");
      tug_report_close(report, '{');
    }
  tug_report_close(report, '[');
  if (bias->type->learning)
    tug_report_text(report, "state_file", bias->state_path);
  describe_groups(bias, report);
}
