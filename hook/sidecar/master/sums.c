/* The service that clients/sums.h describes. */
#include "hook/base/integers.h"
#include "hook/base/wait.h"
#include "hook/sidecar/master/master_state.h"

#include <inttypes.h>

static bool needs_joining(const tug_client *client) {
  const tug_evaluation *evaluation = &tug_entry_of(client)->evaluation;
  return !evaluation->stepped || evaluation->kind == TUG_REWIND;
}

/* The hook sends atoms, not centres, until a link's first step and whenever the step goes back.
 * Those include every evaluation at which a client needs its groups made whole. */
static tug_status fetch_roster(tug_master *master, tug_cell *cell, tug_error *error) {
  tug_master_job job = master->job;
  if (master->condensed)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "at step %" PRId64 " the engine sent centres of mass, where atoms were needed",
                    job.step);
  if (!tug_cell_make(job.cell, cell))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the cell at step %" PRId64 " is flat or not finite",
                    job.step);
  job.copies = master->roster_routes;
  job.read_count = job.copy_count = job.entry_count;
  TUG_TRY(master->kernels->copy(&job, master->queue, error));
  return master->memory->finish(master->queue.stream, error);
}

static tug_status join_groups(tug_master *master, tug_error *error) {
  const tug_roster *roster = master->roster;
  const tug_center_use *uses = roster->centers.uses;
  bool fetched = false;
  tug_cell cell;
  for (const tug_center_use *use = uses; use < uses + roster->centers.use_count; use++) {
    if (use->group || !needs_joining(use->client))
      continue;
    if (!fetched)
      TUG_TRY(fetch_roster(master, &cell, error));
    fetched = true;
    const tug_groups *groups = &use->sums->groups;
    for (ptrdiff_t j = 0; j < groups->atom_count; j++)
      tug_planar_get(master->roster_positions, roster->capacity,
                     tug_ids_find(roster->ids, roster->count, groups->atoms[j].id),
                     &master->staging[3 * j]);
    TUG_TRY(tug_client_blame(
        use->client, tug_groups_join(groups, master->staging, &cell, use->sums->joins, error),
        error));
  }
  return TUG_OK;
}

/* On a GPU the adding of forces is queued too, behind a wait for the host. The host watches a word,
 * since the stream stays busy. After a slice it waits for the stream, which also reports a fault.
 */
static tug_status sum_centers(tug_master *master, tug_error *error) {
  tug_master_centers *centers = &master->job.centers;
  centers->sequence++;
  TUG_TRY(master->kernels->centers(&master->job, master->queue, error));
  if (!centers->handover)
    return TUG_OK;
  TUG_TRY(master->kernels->add(&master->job, master->queue, error));
  for (double since = tug_now();
       __atomic_load_n(&centers->handover->summed, __ATOMIC_ACQUIRE) != centers->sequence;)
    if (tug_now() - since > TUG_WAIT_SLICE_S)
      return master->memory->finish(master->queue.stream, error);
  return TUG_OK;
}

tug_status tug_sums_deliver_centers(tug_master *master, tug_error *error) {
  const tug_master_job *job = &master->job;
  if (!job->centers.count)
    return TUG_OK;
  TUG_TRY(master->condensed
              ? tug_condenser_read(&master->condenser, job->step, job->centers.positions, error)
              : sum_centers(master, error));
  tug_center_table_deliver(&master->roster->centers, job->centers.positions);
  return join_groups(master, error);
}

/* The well that exerts the forces comes last, since each launch writes them. */
tug_status tug_sums_queue_springs(tug_master *master, tug_client *client, tug_error *error) {
  tug_spring_sums *springs = client->request.sums.springs;
  const tug_client_entry *entry = tug_entry_of(client);
  size_t bytes = sizeof(double[3]) * (size_t)springs->count;
  if (springs->capture)
    TUG_TRY(
        tug_master_transfer(master, springs->references, client->buffers.positions, bytes, error));
  if (springs->capture || springs->reload)
    TUG_TRY(
        tug_master_transfer(master, entry->spring_references, springs->references, bytes, error));
  for (ptrdiff_t w = springs->compare; w >= 0; w--) {
    tug_springs_job job = {.well = springs->wells[w],
                           .frame = springs->frame,
                           .count = springs->count,
                           .positions = client->buffers.positions,
                           .references = entry->spring_references,
                           .forces = client->buffers.forces,
                           .sums = &entry->spring_readings[w * TUG_SPRINGS_SUMS]};
    TUG_TRY(master->kernels->springs(&job, master->queue, error));
  }
  springs->capture = springs->reload = springs->compare = false;
  return TUG_OK;
}

tug_status tug_sums_reply(tug_master *master, tug_error *error) {
  const tug_master_job *job = &master->job;
  if (job->centers.count)
    tug_center_table_collect(&master->roster->centers, job->centers.given_forces);
  if (master->condensed) {
    tug_condenser_reply(&master->condenser, job->centers.given_forces, job->sums);
    return TUG_OK;
  }
  /* If the kernel gave up waiting, the queued one added stale forces, which another overwrites. */
  const tug_master_centers *centers = &job->centers;
  if (centers->handover) {
    __atomic_store_n(&centers->handover->answered, centers->sequence, __ATOMIC_RELEASE);
    TUG_TRY(master->memory->finish(master->queue.stream, error));
    if (centers->handover->heard == centers->sequence)
      return TUG_OK;
    TUG_TRY(master->memory->copy(centers->forces, centers->given_forces,
                                 sizeof(double[3]) * (size_t)centers->count, master->queue.stream,
                                 error));
  }
  TUG_TRY(master->kernels->add(job, master->queue, error));
  return master->memory->finish(master->queue.stream, error);
}

void tug_sums_deliver_springs(tug_client *client) {
  tug_spring_sums *springs = client->request.sums.springs;
  if (!springs)
    return;
  memcpy(springs->readings, tug_entry_of(client)->spring_readings, sizeof springs->readings);
  for (int i = 0; i < 9; i++)
    client->outcome.virial[i] += springs->readings[0].virial[i];
}
