#include "hook/sidecar/session/plan.h"

#include "hook/sidecar/master/state_page.h"
#include "hook/sidecar/session/sums_plan.h"

/* The numbers of atoms from which in-place is the faster placement: of all that are listed, and of
 * those that a kernel would work on one by one. docs/performance.md has the measurements. */
typedef struct crossover {
  int32_t listed, computed;
} crossover;
static const crossover WITHOUT_MPS = {16384, 3072}, UNDER_MPS = {2048, 512};

static int64_t computed_atoms(const tug_client_list *clients, const tug_sum_table *sums) {
  int64_t count = 0;
  for (int32_t s = 0; sums && s < sums->counts.sums; s++)
    count += sums->sums[s].kind == TUG_CENTER_SUM ? 0 : sums->sums[s].member_count;
  for (int i = 0; i < clients->steering_count; i++) {
    const tug_client *client = clients->steering[i];
    if (!client->request.on_host)
      count += tug_list_room(&client->request.lists[TUG_READ]);
  }
  return count;
}

static tug_placement choose_placement(const tug_description *engine, const tug_client_list *clients,
                                      const tug_roster *roster, const tug_plan *plan,
                                      const char **reason) {
  bool mps = engine->flags & TUG_ENGINE_MPS, gpu = engine->space != TUG_HOST;
  crossover from = mps ? UNDER_MPS : WITHOUT_MPS;
  bool summed = plan->sums.count;
  bool large = (summed ? roster->listed_count : plan->capacity) >= from.listed ||
               computed_atoms(clients, summed ? NULL : &roster->sums) >= from.computed;
  const struct {
    bool applies;
    tug_placement placement;
    const char *reason;
  } rules[] = {
      {engine->flags & TUG_ENGINE_SEVERAL_GPUS, TUG_MAILBOX, "the domains are on several GPUs"},
      {!(engine->flags & TUG_ENGINE_EXPORTABLE), TUG_MAILBOX,
       "the engine's memory cannot be exported, so it makes a staged copy of the listed atoms"},
      {!gpu, TUG_IN_PLACE, "the engine's arrays are in shared memory"},
      {!TUG_CUDA, TUG_MAILBOX, "this build has no CUDA"},
      {large, TUG_IN_PLACE, "so many atoms are faster read where they lie"},
      {summed, TUG_MAILBOX,
       "the engine's stream works out the sums, so their atoms stay on the GPU"},
      {mps, TUG_MAILBOX, "so few atoms are faster copied than read by kernels, even under MPS"},
      {true, TUG_MAILBOX,
       "without MPS, so few atoms are faster copied than read by a second process's kernels"}};
  size_t i = 0;
  while (!rules[i].applies)
    i++;
  *reason = rules[i].reason;
  return rules[i].placement;
}

static void choose_pair(const tug_config *config, const tug_description *engine,
                        const tug_client_list *clients, const tug_roster *roster,
                        tug_reasoned_plan *choice) {
  tug_plan *plan = &choice->plan;
  plan->placement = choose_placement(engine, clients, roster, plan, &choice->placement_reason);
  plan->signal = TUG_DOORBELL;
  choice->signal_reason = "it has the shortest delay";
  if (engine->flags & TUG_ENGINE_WAITING) {
    plan->placement = engine->plan.placement;
    plan->signal = engine->plan.signal;
    choice->placement_reason = choice->signal_reason = "as the lost sidecar had it";
  }
  if (config->placement) {
    plan->placement = (uint32_t)config->placement;
    choice->placement_reason = "as configured";
  }
  if (config->signal) {
    plan->signal = (uint32_t)config->signal;
    choice->signal_reason = "as configured";
  }
}

static tug_status place_on_device(const tug_client *client, const tug_config *config,
                                  const tug_description *engine, tug_reasoned_plan *choice,
                                  tug_error *error) {
  const char *obstacle =
      engine->space == TUG_HOST                 ? "the simulation runs on the CPU"
      : engine->flags & TUG_ENGINE_SEVERAL_GPUS ? "the simulation's domains are on several"
      : !TUG_CUDA                               ? "this build of mdtug has no CUDA"
      : config->placement == TUG_MAILBOX        ? "'placement: mailbox' puts the atoms on the host"
                                                : NULL;
  if (obstacle)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s computes only on a GPU, but %s", client->label,
                    obstacle);
  choice->plan.placement = TUG_IN_PLACE;
  choice->placement_reason = "a client computes only on the GPU";
  return TUG_OK;
}

/* A drag by hand is nothing for a run to wait for. */
static bool is_biased(const tug_client_list *clients) {
  for (int i = 0; i < clients->steering_count; i++)
    if (tug_client_pushes(clients->steering[i]) && !tug_is_guest(clients->steering[i]))
      return true;
  return false;
}

tug_status tug_plan_make(const tug_config *config, const tug_description *engine,
                         const tug_client_list *clients, const tug_roster *roster,
                         tug_reasoned_plan *choice, tug_error *error) {
  tug_plan *plan = &choice->plan;
  *plan = (tug_plan){.on_loss = (uint32_t)config->on_loss,
                     .capacity = roster->capacity,
                     .state_bytes = tug_state_page_bytes(clients),
                     .stream_count = (uint32_t)clients->observer_count,
                     .timeout_s = config->timeout_s};
  TUG_TRY(tug_client_list_fields(clients, engine->fields, &plan->fields, error));
  if (plan->state_bytes > TUG_MAX_STATE_BYTES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the clients keep more than %d bytes of state",
                    TUG_MAX_STATE_BYTES);
  if (!plan->on_loss)
    plan->on_loss = is_biased(clients) ? TUG_LOSS_WAIT : TUG_LOSS_CONTINUE;
  for (int i = 0; i < clients->steering_count; i++)
    for (int l = 0; l < TUG_LIST_COUNT; l++)
      plan->relists |= clients->steering[i]->request.lists[l].capacity > 0;
  tug_sums_plan_make(config, engine, clients, roster, plan);
  choose_pair(config, engine, clients, roster, choice);
  const tug_client *on_device = tug_client_list_on_device(clients);
  if (on_device)
    TUG_TRY(place_on_device(on_device, config, engine, choice, error));
  if (plan->placement != TUG_MAILBOX) {
    plan->sums = (tug_plan_sums){0};
    plan->sums_digest = 0;
  }
  bool several = engine->flags & TUG_ENGINE_SEVERAL_GPUS;
  if (several && plan->placement == TUG_IN_PLACE)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "in-place needs all domains on one GPU; use 'placement: mailbox'");
  return tug_frame_plan_make(config, engine, clients, plan, &choice->frames, error);
}
