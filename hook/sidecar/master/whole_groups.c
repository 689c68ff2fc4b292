/* What the sums need of single atoms now and then: the images that make groups whole, and the
 * references that springs capture. The hook sends atoms, not sums, until a link's first step,
 * whenever the step goes back, and at a flip of the cell. Those are all the times that it takes. */
#include "hook/base/integers.h"
#include "hook/sidecar/master/master_state.h"
#include "kernels/common/images.h"

#include <inttypes.h>

static tug_status fetch_roster(tug_master *master, tug_error *error) {
  if (master->fetched)
    return TUG_OK;
  if (master->summed)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "at step %" PRId64 " the engine sent sums, where atoms were needed",
                    master->job.step);
  master->fetched = true;
  TUG_TRY(master->kernels->stage(&master->job, master->queue, error));
  return tug_master_transfer(master, master->roster_positions, master->job.staged_positions,
                             sizeof(double[3]) * (size_t)master->roster->capacity, error);
}

static void position_of(const tug_master *master, int32_t id, double x[3]) {
  const tug_roster *roster = master->roster;
  tug_planar_get(master->roster_positions, roster->capacity,
                 tug_ids_find(roster->ids, roster->count, id), x);
}

static tug_status make_cell(const tug_master *master, tug_cell *cell, tug_error *error) {
  if (tug_cell_make(master->job.cell, cell))
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the cell at step %" PRId64 " is flat or not finite",
                  master->job.step);
}

static tug_status join(tug_master *master, const tug_groups *groups, tug_join *joins,
                       int32_t (*images)[3], tug_error *error) {
  tug_cell cell;
  TUG_TRY(make_cell(master, &cell, error));
  TUG_TRY(fetch_roster(master, error));
  for (ptrdiff_t j = 0; j < groups->atom_count; j++)
    position_of(master, groups->atoms[j].id, &master->staging[3 * j]);
  return tug_groups_join_atoms(groups, master->staging, &cell, joins, images, error);
}

/* The same cell vectors, in the basis that a flip has brought. */
static tug_status follow_flip(tug_master *master, tug_client_entry *entry, tug_error *error) {
  tug_atom_images *whole = entry->whole;
  bool same = true;
  for (int i = 0; i < 9; i++)
    same &= whole->cell[i] == master->job.cell[i];
  if (same)
    return TUG_OK;
  tug_cell before, after;
  TUG_TRY(make_cell(master, &after, error));
  tug_cell_make(whole->cell, &before);
  memcpy(whole->cell, master->job.cell, sizeof whole->cell);
  tug_cell_change change = tug_cell_compare(&before, &after);
  for (int32_t j = 0; change.flipped && j < entry->whole_count; j++) {
    const double images[3] = {whole->images[j][0], whole->images[j][1], whole->images[j][2]};
    for (int k = 0; k < 3; k++)
      whole->images[j][k] = (int32_t)tug_dot(change.basis[k], images);
  }
  entry->whole_revision += change.flipped;
  master->list_is_stale |= change.flipped;
  return TUG_OK;
}

static tug_status update(tug_master *master, const tug_sum_use *use, tug_error *error) {
  tug_client_entry *entry = tug_entry_of(use->client);
  bool anew = !entry->evaluation.stepped || entry->evaluation.kind == TUG_REWIND;
  if (use->kind == TUG_CENTER_SUM && anew)
    return join(master, &use->centers->groups, use->centers->joins, NULL, error);
  if (use->kind == TUG_MOMENTS_SUM) {
    TUG_TRY(follow_flip(master, entry, error));
    entry->whole_revision += anew;
    master->list_is_stale |= anew;
    return anew ? join(master, &use->moments->whole, &use->moments->join, use->images, error)
                : TUG_OK;
  }
  if (use->kind != TUG_SPRINGS_SUM || !use->springs->capture)
    return TUG_OK;
  TUG_TRY(fetch_roster(master, error));
  for (int32_t j = 0; j < use->springs->count; j++) {
    double x[3];
    position_of(master, use->springs->ids[j], x);
    tug_planar_put(use->springs->references, use->springs->count, j, x);
  }
  return TUG_OK;
}

tug_status tug_whole_groups_update(tug_master *master, tug_error *error) {
  const tug_sum_table *table = &master->roster->sums;
  master->fetched = false;
  for (const tug_sum_use *use = table->uses; use < table->uses + table->use_count; use++)
    if (!use->set)
      TUG_TRY(tug_client_blame(use->client, update(master, use, error), error));
  return TUG_OK;
}
