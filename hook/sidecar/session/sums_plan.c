#include "hook/sidecar/session/sums_plan.h"

#include "hook/base/log.h"

/* Fewer atoms than this are as quick to copy, but for the launches that a GPU is spared. */
enum { LEAST_ATOMS = 128 };
/* A mailbox takes this much for an atom. Up to the second, the bus is not what a step waits for. */
enum { BYTES_PER_ATOM = 28, NEGLIGIBLE_BYTES = 1 << 16 };

static bool is_worthwhile(const tug_config *config, const tug_description *engine,
                          const tug_roster *roster) {
  const tug_sum_table *table = &roster->sums;
  bool pairs = table->kind_counts[TUG_PAIRS_SUM];
  bool many = roster->count - roster->listed_count >= LEAST_ATOMS;
  size_t bytes = sizeof(tug_partial) * (size_t)table->counts.partials;
  if (engine->flags & TUG_ENGINE_WAITING)
    return engine->plan.sums.count && !(pairs && engine->domain_count > 1);
  /* Thousands of small groups have more totals than atoms. */
  if (!pairs && bytes > NEGLIGIBLE_BYTES && bytes > BYTES_PER_ATOM * (size_t)roster->count)
    return false;
  /* Each domain sums its own atoms, so the last digits then depend on where the atoms are. Only
   * centres, which are cheap beside the copy of their atoms, are worth that. */
  if (engine->domain_count > 1)
    return many && table->kind_counts[TUG_CENTER_SUM] == table->counts.sums;
  if (config->placement == TUG_MAILBOX)
    return true;
  if (engine->space != TUG_HOST)
    return many || pairs || !roster->listed_count;
  /* On the CPU, pairs are better left to the sidecar's core than to the engine's. */
  return many && !pairs;
}

void tug_sums_plan_make(const tug_config *config, const tug_description *engine,
                        const tug_client_list *clients, const tug_roster *roster, tug_plan *plan) {
  const tug_sum_counts *counts = &roster->sums.counts;
  /* A new roster would renumber the list's entries. */
  if (!counts->sums || !(engine->flags & TUG_ENGINE_SUMS) || plan->relists ||
      !is_worthwhile(config, engine, roster))
    return;
  plan->sums = (tug_plan_sums){counts->sums,    counts->members,      counts->partials,
                               counts->factors, roster->listed_count, engine->domain_count};
  plan->sums_digest = TUG_DIGEST_START;
  for (int i = 0; i < clients->steering_count; i++)
    plan->sums_digest =
        tug_digest(plan->sums_digest, &clients->steering[i]->state.identity, sizeof(uint64_t));
}

void tug_sums_plan_note(const tug_plan *plan, const tug_roster *roster) {
  static const char *const words[TUG_SUM_KINDS][2] = {{"mass centre", "mass centres"},
                                                      {"set of moments", "sets of moments"},
                                                      {"set of springs", "sets of springs"},
                                                      {"set of pairs", "sets of pairs"}};
  char kinds[128] = "", atoms[32] = "no";
  for (int kind = 0, used = 0; kind < TUG_SUM_KINDS; kind++) {
    int count = roster->sums.kind_counts[kind];
    if (count)
      used += snprintf(kinds + used, sizeof kinds - (size_t)used, "%d %s, ", count,
                       words[kind][count > 1]);
  }
  if (roster->listed_count)
    snprintf(atoms, sizeof atoms, "only %d", roster->listed_count);
  if (plan->sums.count)
    tug_note("the engine sums %sand sends %s atoms", kinds, atoms);
}
