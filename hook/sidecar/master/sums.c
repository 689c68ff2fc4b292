/* The service that clients/sums.h describes: it takes the sums from the hook, or works them out
 * with the same kernels, and sends the clients' slopes the same way back. */
#include "hook/base/wait.h"
#include "hook/sidecar/master/master_state.h"

#include <inttypes.h>

static tug_sum_table *table_of(const tug_master *master) {
  return &master->roster->sums;
}

/* Compares bits, since an absent wall is NaN. */
static bool are_same(const tug_springs *a, const tug_springs *b) {
  return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}

/* Notes what the clients have changed of their springs. The hook's list can change only at an event
 * with atoms, so at any other the sidecar asks for one. Returns whether a client compares. */
static bool review_springs(tug_master *master) {
  const tug_sum_table *table = table_of(master);
  const tug_sum *list = master->summed ? master->view->sums : table->sums;
  bool compares = false, changed = false;
  for (const tug_sum_use *use = table->uses; use < table->uses + table->use_count; use++) {
    if (use->kind != TUG_SPRINGS_SUM)
      continue;
    tug_spring_sums *springs = use->springs;
    changed |= springs->waits || springs->capture || springs->reload ||
               !are_same(&springs->springs, &list[use->sum].springs);
    compares |= springs->compare;
    springs->waits = springs->capture = springs->reload = false;
  }
  master->list_is_stale |= changed;
  if (changed && master->summed)
    atomic_store(master->view->wants_atoms, 1);
  return compares;
}

/* With `compared`, the springs that ask for it get their second well. */
static tug_status load_list(tug_master *master, bool compared, tug_error *error) {
  tug_sum_table *table = table_of(master);
  tug_sum_table_fill(table, master->roster->ids, master->roster->count);
  for (const tug_sum_use *use = table->uses; use < table->uses + table->use_count; use++)
    if (compared && use->kind == TUG_SPRINGS_SUM && use->springs->compare) {
      const tug_well *well = &use->springs->wells[1];
      table->sums[use->sum].springs.walls = (tug_walls){well->lower, .upper = well->upper};
      use->springs->compare = false;
    }
  master->list_is_stale = compared;
  master->placed = false;
  return tug_summer_load(master->summer, table->sums, table->members, master->queue.stream, error);
}

/* The atoms of several domains are first brought together, since a pair may span two. */
static tug_status queue_sums(tug_master *master, bool pushes, tug_error *error) {
  const tug_master_job *from = &master->job;
  tug_source source = master->first_source;
  if (from->source_count > 1) {
    source = (tug_source){.atoms.unwrapped = true};
    source.atoms.arrays[TUG_POSITIONS] =
        tug_atoms_planar(from->staged_positions, TUG_F64, from->capacity);
    source.atoms.arrays[TUG_FIXED] = tug_atoms_planar(from->staged_fixed, TUG_I32, 0);
    TUG_TRY(master->kernels->stage(from, master->queue, error));
  }
  if (!master->placed)
    TUG_TRY(tug_summer_place(master->summer, source.slots, master->queue.stream, error));
  master->placed = true;
  tug_sums_job job = {.partials = master->partials,
                      .sequence = ++master->sequence,
                      .pushes = pushes,
                      .step = (double)from->step,
                      .atoms = source.atoms};
  if (tug_summer_sum(master->summer, &job, from->cell, master->queue.stream, error) == TUG_OK)
    return TUG_OK;
  tug_error_prefix(error, "at step %" PRId64, from->step);
  return TUG_ERROR_RUNTIME;
}

/* The host watches the partials, since the stream may stay busy. After a slice it waits for the
 * stream, which also reports a fault. */
static tug_status deliver_own(tug_master *master, int reading, tug_error *error) {
  tug_sum_table *table = table_of(master);
  int64_t next = 0;
  for (double since = 0;
       !tug_partials_arrived(master->partials, table->counts.partials, master->sequence, &next);) {
    since = since > 0 ? since : tug_now();
    if (tug_now() - since > TUG_WAIT_SLICE_S)
      TUG_TRY(master->memory->finish(master->queue.stream, error));
  }
  return tug_sum_table_deliver(table, master->partials, 1, reading, master->job.step, error);
}

/* With a handover, the forces are added only if its kernel has heard the host in time. */
static tug_status queue_forces(tug_master *master, const tug_handover *handover, tug_error *error) {
  const tug_master_job *to = &master->job;
  tug_forces_job job = {.by_entry = true,
                        .forces = tug_atoms_planar(to->sum_forces, TUG_F64, to->capacity),
                        .verdict = handover ? &handover->heard : NULL,
                        .apply = master->sequence,
                        .factors = master->factors};
  if (master->summer)
    TUG_TRY(tug_summer_push(master->summer, &job, master->queue.stream, error));
  return master->kernels->add(to, master->queue, error);
}

static void publish_list(const tug_master *master) {
  const tug_sum_table *table = table_of(master);
  const tug_roster *roster = master->roster;
  const tug_link_view *view = master->view;
  memcpy(view->sums, table->sums, sizeof *table->sums * (size_t)table->counts.sums);
  memcpy(view->members, table->members, sizeof *table->members * (size_t)table->counts.members);
  memcpy(view->listed, roster->listed, sizeof(int32_t) * (size_t)roster->listed_count);
}

tug_status tug_sums_deliver(tug_master *master, tug_error *error) {
  if (!master->summer)
    return TUG_OK;
  TUG_TRY(tug_whole_groups_update(master, error));
  bool compares = review_springs(master);
  if (master->summed)
    return tug_sum_table_deliver(table_of(master), master->view->partials, master->domain_count, 0,
                                 master->job.step, error);
  if (compares) {
    TUG_TRY(load_list(master, true, error));
    TUG_TRY(queue_sums(master, false, error));
    TUG_TRY(deliver_own(master, 1, error));
  }
  if (master->list_is_stale)
    TUG_TRY(load_list(master, false, error));
  if (master->view)
    publish_list(master);
  TUG_TRY(queue_sums(master, true, error));
  if (master->handover) {
    TUG_TRY(master->kernels->await_host(master->handover, master->sequence, master->queue, error));
    TUG_TRY(queue_forces(master, master->handover, error));
  }
  return deliver_own(master, 0, error);
}

tug_status tug_sums_reply(tug_master *master, tug_reply *reply, tug_error *error) {
  const tug_sum_table *table = table_of(master);
  tug_master_job *job = &master->job;
  if (master->summer)
    tug_sum_table_collect(table, job->step, master->factors, reply->virial, reply->net_force);
  if (master->summed) {
    memcpy(master->view->factors, master->factors, sizeof(double) * (size_t)table->counts.factors);
    tug_master_job listed = *job;
    listed.entries = master->roster->listed;
    listed.entry_count = master->roster->listed_count;
    return master->kernels->add(&listed, master->queue, error);
  }
  if (master->handover) {
    __atomic_store_n(&master->handover->answered, master->sequence, __ATOMIC_RELEASE);
    TUG_TRY(master->memory->finish(master->queue.stream, error));
    if (master->handover->heard == master->sequence)
      return TUG_OK;
  }
  TUG_TRY(queue_forces(master, NULL, error));
  return master->memory->finish(master->queue.stream, error);
}
