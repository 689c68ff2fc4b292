/* One force evaluation: classify it, hand out atoms and sums, run the clients, add their forces. */
#include "hook/sidecar/master/master_state.h"

#include <inttypes.h>

static tug_status find_homes(tug_master *master, const tug_event *event, tug_error *error) {
  *master->job.missing = -1;
  TUG_TRY(master->kernels->find(&master->job, master->queue, error));
  TUG_TRY(master->memory->finish(master->queue.stream, error));
  if (*master->job.missing >= 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "at step %" PRId64 ", atom %d is not in exactly one of the engine's domains",
                    event->step, master->roster->ids[*master->job.missing]);
  master->found = true;
  master->order = event->order;
  return TUG_OK;
}

static bool is_between_strides(const tug_client *client) {
  const tug_evaluation *evaluation = &tug_entry_of(client)->evaluation;
  return tug_is_new_step(evaluation) && tug_impulse(client->request.stride, evaluation->step) == 0;
}

static tug_status compute(tug_master *master, tug_client *client, tug_error *error) {
  tug_backend backend = {master->memory, master->queue.stream};
  if (is_between_strides(client))
    return client->type->steering.skip
               ? client->type->steering.skip(client, &tug_entry_of(client)->evaluation, error)
               : TUG_OK;
  client->outcome = (tug_outcome){.ends_replay = client->outcome.ends_replay};
  if (client->request.on_host) {
    /* Once the centres have come, so have the atoms, and the stream is waiting for the host. */
    if (!client->request.sums.center_set_count)
      TUG_TRY(master->memory->finish(master->queue.stream, error));
    backend = (tug_backend){&tug_host_memory, NULL};
  }
  TUG_TRY(
      client->type->steering.compute(client, &tug_entry_of(client)->evaluation, &backend, error));
  return client->request.sums.springs ? tug_sums_queue_springs(master, client, error) : TUG_OK;
}

static tug_status compute_those(tug_master *master, bool with_centers, tug_error *error) {
  for (int i = 0; i < master->clients->steering_count; i++) {
    tug_client *client = master->clients->steering[i];
    if ((client->request.sums.center_set_count > 0) == with_centers)
      TUG_TRY(tug_client_blame(client, compute(master, client, error), error));
  }
  return TUG_OK;
}

/* Clients of centres go last, so that the GPU waits for the host only while those few formulas run.
 */
static tug_status compute_all(tug_master *master, const tug_event *event, tug_error *error) {
  tug_master_job *job = &master->job;
  job->step = event->step;
  memcpy(job->cell, event->cell, sizeof job->cell);
  job->copy_count = event->flags & TUG_EVENT_TOTALS ? master->roster->copy_count : job->read_count;
  if (job->copy_count)
    TUG_TRY(master->kernels->copy(job, master->queue, error));
  TUG_TRY(compute_those(master, false, error));
  TUG_TRY(tug_sums_deliver_centers(master, error));
  TUG_TRY(compute_those(master, true, error));
  return tug_sums_reply(master, error);
}

static tug_status finish(tug_client *client, tug_reply *reply, tug_error *error) {
  const tug_evaluation *evaluation = &tug_entry_of(client)->evaluation;
  tug_outcome *outcome = &client->outcome;
  tug_sums_deliver_springs(client);
  if (client->type->steering.finish && !is_between_strides(client))
    TUG_TRY(client->type->steering.finish(client, evaluation, error));
  double poison = outcome->energy;
  reply->energy += outcome->energy;
  for (int i = 0; i < 9; i++) {
    reply->virial[i] += tug_impulse(client->request.stride, evaluation->step) * outcome->virial[i];
    poison += outcome->virial[i];
  }
  if (!isfinite(poison))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "at step %" PRId64 " its energy or virial is not finite", evaluation->step);
  if (outcome->lists_changed && !tug_is_new_step(evaluation))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "it changed its lists while a step was re-evaluated");
  reply->relist |= outcome->lists_changed;
  outcome->lists_changed = false;
  return TUG_OK;
}

/* Names the first atom that a client gave no finite force, if there is one. */
static tug_status check_forces(tug_master *master, const tug_client *client, tug_error *error) {
  size_t count = (size_t)client->buffers.counts[TUG_PUSH];
  TUG_TRY(tug_master_transfer(master, master->staging, client->buffers.forces,
                              sizeof(double[3]) * count, error));
  for (size_t i = 0; i < 3 * count; i++)
    if (!isfinite(master->staging[i]))
      return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                      "at step %" PRId64 " its force on atom %d is not finite; no bias was applied",
                      master->job.step, client->request.lists[TUG_PUSH].ids[i % count]);
  return TUG_OK;
}

static tug_status explain_poison(tug_master *master, tug_error *error) {
  for (int i = 0; i < master->clients->steering_count; i++) {
    const tug_client *client = master->clients->steering[i];
    TUG_TRY(tug_client_blame(client, check_forces(master, client, error), error));
  }
  return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                  "at step %" PRId64
                  " a position or a sum of forces is not finite; no bias was applied",
                  master->job.step);
}

tug_status tug_master_evaluate(tug_master *master, const tug_event *event, tug_reply *reply,
                               tug_error *error) {
  for (int i = 0; i < master->clients->steering_count; i++) {
    tug_client_entry *entry = tug_entry_of(master->clients->steering[i]);
    entry->evaluation = tug_step_history_classify(&entry->history, event);
  }
  master->condensed = event->flags & TUG_EVENT_CONDENSED;
  if (!master->condensed && (!master->found || master->order != event->order))
    TUG_TRY(find_homes(master, event, error));
  TUG_TRY(compute_all(master, event, error));
  const double *sums = master->job.sums;
  for (int i = 0; i < TUG_MASTER_SUMS; i++)
    if (!isfinite(sums[i]))
      return explain_poison(master, error);
  *reply = (tug_reply){.sequence = event->sequence};
  memcpy(reply->virial, &sums[TUG_SUM_VIRIAL], sizeof reply->virial);
  memcpy(reply->net_force, &sums[TUG_SUM_FORCE], sizeof reply->net_force);
  for (int i = 0; i < master->clients->steering_count; i++) {
    tug_client *client = master->clients->steering[i];
    TUG_TRY(tug_client_blame(client, finish(client, reply, error), error));
  }
  if (!reply->relist)
    return TUG_OK;
  TUG_TRY(tug_roster_update(master->roster, master->clients, error));
  return tug_master_upload_lists(master, error);
}
