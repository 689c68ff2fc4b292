#include "hook/sidecar/master/center_table.h"

#include "hook/base/integers.h"
#include "kernels/steering/backend.h"

static int32_t find_or_add(tug_center_table *table, const tug_group *group) {
  for (int32_t g = 0; g < table->count; g++)
    if (table->groups[g]->count == group->count &&
        memcmp(table->groups[g]->ids, group->ids, sizeof(int32_t) * (size_t)group->count) == 0)
      return g;
  table->groups[table->count] = group;
  return table->count++;
}

/* With no array of uses yet, it only counts them. */
static void list_uses(const tug_client_list *clients, tug_center_table *table) {
  table->use_count = 0;
  for (int i = 0; i < clients->steering_count; i++) {
    const tug_sums *asked = &clients->steering[i]->request.sums;
    for (int s = 0; s < asked->center_set_count; s++)
      for (int g = 0; g < asked->centers[s]->groups.count; g++, table->use_count++)
        if (table->uses)
          table->uses[table->use_count] =
              (tug_center_use){clients->steering[i], asked->centers[s], g,
                               find_or_add(table, &asked->centers[s]->groups.items[g])};
  }
}

tug_status tug_center_table_create(const tug_client_list *clients, int32_t capacity,
                                   tug_center_table *table, tug_error *error) {
  *table = (tug_center_table){0};
  list_uses(clients, table);
  if (table->use_count > TUG_MOST_CENTERS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the clients use more than %d groups",
                    TUG_MOST_CENTERS);
  size_t room = (size_t)table->use_count + 1;
  table->uses = calloc(room, sizeof *table->uses);
  table->groups = (const tug_group **)calloc(room, sizeof(void *));
  table->center_offsets = calloc(room, sizeof(int32_t));
  table->entry_offsets = calloc((size_t)capacity + 2, sizeof(int32_t));
  if (!table->uses || !table->groups || !table->center_offsets || !table->entry_offsets)
    return TUG_NO_MEMORY(error);
  list_uses(clients, table);
  for (int32_t g = 0; g < table->count; g++) {
    int32_t count = table->groups[g]->count;
    if (count >= TUG_MAX_ATOMS - table->member_count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "the groups hold more than %d atoms", TUG_MAX_ATOMS);
    table->center_offsets[g + 1] = table->member_count += count;
    table->most_members = count > table->most_members ? count : table->most_members;
  }
  table->by_center = calloc((size_t)table->member_count + 1, sizeof(tug_member));
  table->by_entry = calloc((size_t)table->member_count + 1, sizeof(tug_member));
  return table->by_center && table->by_entry ? TUG_OK : TUG_NO_MEMORY(error);
}

void tug_center_table_destroy(tug_center_table *table) {
  free(table->uses);
  free((void *)table->groups);
  free(table->by_center);
  free(table->by_entry);
  free(table->center_offsets);
  free(table->entry_offsets);
}

/* `by_entry` comes from a counting sort, which is stable, and so fixes the order in which an atom's
 * forces add up. Each count starts two places ahead of its entry, and ends as the next's offset. */
void tug_center_table_route(tug_center_table *table, const int32_t *ids, int32_t count) {
  int32_t *offsets = memset(table->entry_offsets, 0, sizeof(int32_t) * ((size_t)count + 2));
  tug_member *member = table->by_center;
  for (int32_t g = 0; g < table->count; g++)
    for (int32_t j = 0; j < table->groups[g]->count; j++, member++) {
      const tug_group *group = table->groups[g];
      *member = (tug_member){tug_ids_find(ids, count, group->ids[j]), g, group->fractions[j]};
      offsets[member->entry + 2]++;
    }
  for (int32_t entry = 0; entry < count; entry++)
    offsets[entry + 2] += offsets[entry + 1];
  for (int32_t i = 0; i < table->member_count; i++)
    table->by_entry[offsets[table->by_center[i].entry + 1]++] = table->by_center[i];
}

void tug_center_table_deliver(const tug_center_table *table, const double *positions) {
  for (const tug_center_use *use = table->uses; use < table->uses + table->use_count; use++) {
    memcpy(use->sums->centers[use->group], &positions[3 * (size_t)use->center], sizeof(double[3]));
    memset(use->sums->forces[use->group], 0, sizeof(double[3]));
  }
}

void tug_center_table_collect(const tug_center_table *table, double *forces) {
  memset(forces, 0, sizeof(double[3]) * (size_t)table->count);
  for (const tug_center_use *use = table->uses; use < table->uses + table->use_count; use++)
    for (int c = 0; c < 3; c++)
      forces[3 * use->center + c] +=
          tug_impulse(use->client->request.stride, tug_entry_of(use->client)->evaluation.step) *
          use->sums->forces[use->group][c];
}
