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
  master->placed = false;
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
    /* Once the sums have come, so have the atoms, and the stream is waiting for the host. */
    if (tug_client_has_lists(client) && !tug_sums_come_first(&client->request.sums))
      TUG_TRY(master->memory->finish(master->queue.stream, error));
    backend = (tug_backend){&tug_host_memory, NULL};
  }
  if (client->request.sums.springs)
    client->request.sums.springs->settled = master->summed;
  return client->type->steering.compute(client, &tug_entry_of(client)->evaluation, &backend, error);
}

static tug_status compute_those(tug_master *master, bool after_sums, tug_error *error) {
  for (int i = 0; i < master->clients->steering_count; i++) {
    tug_client *client = master->clients->steering[i];
    if (tug_sums_come_first(&client->request.sums) == after_sums)
      TUG_TRY(tug_client_blame(client, compute(master, client, error), error));
  }
  return TUG_OK;
}

/* Clients of sums go last, so that the GPU waits for the host only while their formulas run. */
static tug_status compute_all(tug_master *master, const tug_event *event, tug_reply *reply,
                              tug_error *error) {
  tug_master_job *job = &master->job;
  job->step = event->step;
  memcpy(job->cell, event->cell, sizeof job->cell);
  job->copy_count = event->flags & TUG_EVENT_TOTALS ? master->roster->copy_count : job->read_count;
  if (job->copy_count)
    TUG_TRY(master->kernels->copy(job, master->queue, error));
  TUG_TRY(compute_those(master, false, error));
  TUG_TRY(tug_sums_deliver(master, error));
  TUG_TRY(compute_those(master, true, error));
  return tug_sums_reply(master, reply, error);
}

static tug_status finish(tug_client *client, tug_reply *reply, tug_error *error) {
  const tug_evaluation *evaluation = &tug_entry_of(client)->evaluation;
  tug_outcome *outcome = &client->outcome;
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
  master->summed = master->view && (event->flags & TUG_EVENT_SUMMED);
  if (master->summed ? !master->found : !master->found || master->order != event->order)
    TUG_TRY(find_homes(master, event, error));
  *reply = (tug_reply){.sequence = event->sequence};
  TUG_TRY(compute_all(master, event, reply, error));
  /* A factor or a total that is not finite spoils the virial, so that stands for them all. */
  const double *sums = master->job.sums;
  double poison = sums[TUG_SUM_POISON];
  for (int i = 0; i < 9; i++)
    poison += reply->virial[i] += sums[TUG_SUM_VIRIAL + i];
  for (int c = 0; c < 3; c++)
    poison += reply->net_force[c] += sums[TUG_SUM_FORCE + c];
  if (!isfinite(poison))
    return explain_poison(master, error);
  if (master->view && !master->summed && (event->flags & TUG_EVENT_NEW_STEP))
    atomic_store(master->view->wants_atoms, 0);
  for (int i = 0; i < master->clients->steering_count; i++) {
    tug_client *client = master->clients->steering[i];
    TUG_TRY(tug_client_blame(client, finish(client, reply, error), error));
  }
  if (!reply->relist)
    return TUG_OK;
  TUG_TRY(tug_roster_update(master->roster, master->clients, error));
  return tug_master_upload_lists(master, error);
}
