#include "hook/sidecar/variables/variable_set.h"

#include "hook/base/log.h"
#include "hook/molecule/select/select.h"
#include "hook/sidecar/variables/distance.h"

static const tug_variable_inputs *inputs_of(const tug_variable *variable) {
  return variable->definition->settings;
}

static tug_status append(tug_variable_set *set, const tug_definition *definition,
                         const tug_client *client, tug_variable **added, tug_error *error) {
  if (set->count == TUG_MAX_VARIABLES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it depends on more than %d variables",
                    TUG_MAX_VARIABLES);
  tug_variable *variable = *added = calloc(1, sizeof *variable);
  if (!variable)
    return TUG_NO_MEMORY(error);
  set->all[set->count++] = variable;
  variable->definition = definition;
  variable->traits = tug_variable_traits_of(definition);
  snprintf(variable->label, sizeof variable->label, "%s%s%s", client->label,
           definition->name ? ": " : "", definition->name ? definition->name : "");
  const tug_schema *schema = &definition->type->schema;
  set->identity = tug_digest(set->identity, schema->name, strlen(schema->name));
  for (const tug_key *key = schema->keys; key->name; key++)
    set->identity = tug_key_digest(set->identity, key, definition->settings);
  return TUG_OK;
}

static tug_status add_sums(tug_variable_set *set, tug_variable *variable, tug_error *error) {
  variable->sums = calloc(1, sizeof *variable->sums);
  if (!variable->sums)
    return TUG_NO_MEMORY(error);
  variable->owns_sums = true;
  variable->first_center = set->center_count;
  set->sums[set->sum_count++] = variable->sums;
  return TUG_OK;
}

static tug_status add_group(tug_variable_set *set, tug_variable *variable, int32_t *ids,
                            int32_t count, const tug_run *run, tug_error *error) {
  tug_groups *groups = &variable->sums->groups;
  size_t bytes = sizeof(int32_t) * (size_t)count;
  bool preset = !variable->definition->name;
  set->identity = tug_digest(tug_digest(set->identity, &count, sizeof count), ids, bytes);
  int g = set->center_count++ - variable->first_center;
  const tug_group *added = groups->items + groups->count;
  TUG_TRY(tug_groups_add(groups, ids, count, run->structure, error));
  for (int other = 0; other < g; other++)
    if (groups->items[other].count == count && memcmp(groups->items[other].ids, ids, bytes) == 0)
      return preset ? TUG_FAIL(error, TUG_ERROR_INPUT, "'select' and 'from' are the same atoms")
                    : TUG_FAIL(error, TUG_ERROR_INPUT, "groups %d and %d are the same atoms",
                               other + 1, g + 1);
  char which[24] = "";
  if (g || !preset)
    snprintf(which, sizeof which, preset ? "from " : "group %d has ", g + 1);
  tug_note("%s: %s%d atoms of %g amu", variable->label, which, count, added->mass);
  return TUG_OK;
}

static tug_status select_groups(tug_variable_set *set, tug_variable *variable, const tug_run *run,
                                tug_error *error) {
  const tug_texts *selections = &inputs_of(variable)->groups;
  TUG_TRY(add_sums(set, variable, error));
  for (int g = 0; g < selections->count; g++) {
    int32_t *ids, count;
    TUG_TRY(tug_select_strictly(selections->items[g], run->structure, &ids, &count, error));
    TUG_TRY(add_group(set, variable, ids, count, run, error));
  }
  return tug_groups_complete(&variable->sums->groups, run->structure, run->whole, error);
}

static tug_status select_atoms(tug_variable_set *set, tug_variable *variable, const tug_run *run,
                               tug_error *error) {
  const tug_definition *definition = variable->definition;
  tug_atom_sums *atoms = &variable->atoms;
  TUG_TRY(definition->type->create(definition->settings, run, variable->label, atoms, error));
  variable->point.sums = atoms;
  set->identity = tug_atom_sums_digest(atoms, set->identity);
  if (atoms->moments.count)
    set->moments[set->moment_count++] = &atoms->moments;
  else
    set->pairs[set->pair_count++] = &atoms->pairs;
  const int32_t *paired = atoms->pairs.counts;
  const tug_weighted_atoms *sets = atoms->moments.sets;
  if (paired[1])
    tug_note("%s: %d atoms with %d", variable->label, paired[0], paired[1]);
  else if (sets[1].count)
    tug_note("%s: %d atoms, after a fit on %d", variable->label, sets[0].count, sets[1].count);
  else
    tug_note("%s: %d atoms", variable->label, paired[0] + sets[0].count);
  return TUG_OK;
}

/* The config has refused any variable that depends on itself. */
static tug_status find_or_add(tug_variable_set *set, const tug_definition *definition,
                              const tug_client *client, const tug_run *run, tug_variable **found,
                              tug_error *error) {
  for (int i = 0; i < set->count; i++)
    if (set->all[i]->definition == definition) {
      *found = set->all[i];
      return TUG_OK;
    }
  const tug_variable_inputs *inputs = definition->settings;
  tug_variable *terms[TUG_MAX_LISTED] = {NULL};
  for (int i = 0; i < inputs->terms.count; i++)
    TUG_TRY(find_or_add(set, inputs->terms.items[i], client, run, &terms[i], error));
  TUG_TRY(append(set, definition, client, found, error));
  for (int i = 0; i < inputs->terms.count; i++) {
    (*found)->terms[i] = terms[i];
    if (terms[i]->traits.period && !(*found)->traits.period)
      tug_note("warning: %s jumps whenever %s passes %g", (*found)->label,
               terms[i]->definition->name, terms[i]->traits.period / 2);
  }
  tug_status status = definition->type->create ? select_atoms(set, *found, run, error)
                      : inputs->groups.count   ? select_groups(set, *found, run, error)
                                               : TUG_OK;
  if (status != TUG_OK && definition->name)
    tug_error_prefix(error, "%s", definition->name);
  return status;
}

tug_status tug_variable_set_add(tug_variable_set *set, const tug_definition *definition,
                                const tug_client *client, const tug_run *run, tug_error *error) {
  return find_or_add(set, definition, client, run, &set->outputs[set->output_count++], error);
}

tug_status tug_variable_set_add_center(tug_variable_set *set, int32_t *ids, int32_t count,
                                       const tug_client *client, const tug_run *run,
                                       tug_error *error) {
  static tug_distance_settings axes[3] = {
      {.direction[0] = 1}, {.direction[1] = 1}, {.direction[2] = 1}};
  static const tug_definition coordinates[3] = {{NULL, &tug_distance_variable, &axes[0]},
                                                {NULL, &tug_distance_variable, &axes[1]},
                                                {NULL, &tug_distance_variable, &axes[2]}};
  tug_variable **added = &set->outputs[set->output_count];
  tug_status status = TUG_OK;
  for (int c = 0; c < 3 && status == TUG_OK; c++, set->output_count++)
    status = append(set, &coordinates[c], client, &added[c], error);
  if (status == TUG_OK)
    status = add_sums(set, added[0], error);
  if (status != TUG_OK) {
    free(ids);
    return status;
  }
  for (int c = 1; c < 3; c++) {
    added[c]->sums = added[0]->sums;
    added[c]->first_center = added[0]->first_center;
  }
  TUG_TRY(add_group(set, added[0], ids, count, run, error));
  return tug_groups_complete(&added[0]->sums->groups, run->structure, run->whole, error);
}

tug_status tug_variable_set_request(tug_variable_set *set, tug_sums *request, tug_error *error) {
  request->centers = set->sums;
  request->center_set_count = set->sum_count;
  request->moments = set->moments;
  request->moment_set_count = set->moment_count;
  request->pairs = set->pairs;
  request->pair_set_count = set->pair_count;
  set->images = calloc(1, tug_variable_set_image_bytes(set));
  return set->images ? TUG_OK : TUG_NO_MEMORY(error);
}

void tug_variable_set_destroy(tug_variable_set *set) {
  for (int i = 0; i < set->sum_count; i++) {
    tug_groups_destroy(&set->sums[i]->groups);
    free(set->sums[i]);
  }
  for (int i = 0; i < set->count; i++) {
    tug_atom_sums_destroy(&set->all[i]->atoms);
    free(set->all[i]);
  }
  free(set->images);
}

int64_t tug_variable_set_atom_count(const tug_variable_set *set) {
  int64_t count = 0;
  for (int i = 0; i < set->count; i++)
    count += tug_atom_sums_count(&set->all[i]->atoms);
  for (int i = 0; i < set->sum_count; i++)
    for (int g = 0; g < set->sums[i]->groups.count; g++)
      count += set->sums[i]->groups.items[g].count;
  return count;
}

static int group_count(const tug_variable *variable) {
  return variable->sums ? variable->sums->groups.count : 0;
}

void tug_variable_set_evaluate(tug_variable_set *set) {
  for (int i = 0; i < set->count; i++) {
    tug_variable *variable = set->all[i];
    tug_variable_point *point = &variable->point;
    const tug_definition *definition = variable->definition;
    point->cell = set->images->cell;
    memset(point->center_slopes, 0, sizeof point->center_slopes);
    memset(point->moment_slopes, 0, sizeof point->moment_slopes);
    for (int g = 0; g < group_count(variable); g++)
      memcpy(point->centers[g], set->images->centers[variable->first_center + g].center,
             sizeof point->centers[g]);
    for (int t = 0; t < inputs_of(variable)->terms.count; t++) {
      point->terms[t] = variable->terms[t]->value;
      point->term_slopes[t] = 0;
    }
    variable->value = tug_wrap_value(definition->type->evaluate(definition->settings, point),
                                     variable->traits.period);
    variable->slope = 0;
  }
}

void tug_variable_set_push(tug_variable_set *set, double virial[9]) {
  for (int i = set->count - 1; i >= 0; i--) {
    tug_variable *variable = set->all[i];
    const tug_variable_point *point = &variable->point;
    tug_atom_sums_push(&variable->atoms, variable->slope, point->moment_slopes, point->pair_slope);
    for (int t = 0; t < inputs_of(variable)->terms.count; t++)
      variable->terms[t]->slope += variable->slope * point->term_slopes[t];
    for (int g = 0; g < group_count(variable); g++)
      for (int a = 0; a < 3; a++) {
        double force = -variable->slope * point->center_slopes[g][a];
        variable->sums->forces[g][a] += force;
        for (int b = 0; b < 3; b++)
          virial[3 * a + b] += force * (point->centers[g][b] - variable->sums->centers[g][b]);
      }
  }
}
