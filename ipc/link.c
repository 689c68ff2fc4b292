#include "ipc/link.h"

/* Hands out `bytes` of a block. Parts start on their own cache lines. */
static void *take(char *block, size_t *used, bool wanted, size_t bytes) {
  if (!wanted)
    return NULL;
  size_t at = *used;
  *used += (bytes + 127) / 128 * 128;
  return block ? block + at : NULL;
}

tug_link_sizes tug_link_lay_out(const tug_plan *plan, int32_t atom_count, void *link,
                                void *exchange, tug_link_view *view) {
  tug_link_sizes sizes = {0};
  size_t words = sizeof(int32_t) * (size_t)plan->capacity;
  size_t vectors = 3 * sizeof(double) * (size_t)plan->capacity;
  /* The fields that go through the mailbox: in place, none. */
  uint32_t mailbox = plan->placement == TUG_MAILBOX ? plan->fields : 0;
  view->header = take(link, &sizes.link, true, sizeof(tug_link_header));
  view->roster = take(link, &sizes.link, true, words);
  view->state[0] = take(link, &sizes.link, true, plan->state_bytes);
  view->state[1] = take(link, &sizes.link, true, plan->state_bytes);
  /* A sidecar of release 0.1 expects room for its centres' weights and for their eight sums. */
  take(link, &sizes.link, plan->center_count, vectors / 3 * (size_t)plan->center_count);
  take(exchange, &sizes.exchange, plan->center_count,
       sizeof(double[8]) * TUG_MAX_DOMAINS * TUG_MAX_CENTERS);
  view->bias = take(exchange, &sizes.exchange, true, vectors);
  view->totals = take(exchange, &sizes.exchange, plan->fields & TUG_FIELD_TOTALS, vectors);
  view->positions = take(exchange, &sizes.exchange, mailbox, vectors);
  view->stamps = take(exchange, &sizes.exchange, mailbox, words);
  view->velocities = take(exchange, &sizes.exchange, mailbox & TUG_FIELD_VELOCITIES, vectors);
  view->images = take(exchange, &sizes.exchange, mailbox & TUG_FIELD_IMAGES, 3 * words);
  view->fixed = take(exchange, &sizes.exchange, mailbox & TUG_FIELD_FIXED, words);
  const tug_plan_sums *sums = &plan->sums;
  size_t partials = (size_t)sums->partial_count * (size_t)sums->domain_count;
  view->wants_atoms = take(link, &sizes.link, sums->count, sizeof *view->wants_atoms);
  view->sums = take(link, &sizes.link, sums->count, TUG_LINK_SUM_BYTES * (size_t)sums->count);
  view->members =
      take(link, &sizes.link, sums->count, TUG_LINK_MEMBER_BYTES * (size_t)sums->member_count);
  view->listed = take(link, &sizes.link, sums->count, sizeof(int32_t) * (size_t)sums->listed_count);
  view->factors =
      take(exchange, &sizes.exchange, sums->count, sizeof(double) * (size_t)sums->factor_count);
  view->partials = take(exchange, &sizes.exchange, sums->count, TUG_LINK_PARTIAL_BYTES * partials);
  sizes.snapshots = tug_frames_bytes(plan, atom_count);
  return sizes;
}

bool tug_link_decide(tug_link_header *header, uint64_t sequence, tug_verdict verdict) {
  uint32_t pending = tug_verdict_word(sequence, TUG_PENDING);
  bool won = atomic_compare_exchange_strong(&tug_link_slot(header, sequence)->verdict, &pending,
                                            tug_verdict_word(sequence, verdict));
  tug_bell_ring(&header->for_engine);
  return won;
}

bool tug_link_commit(tug_link_header *header, uint64_t sequence) {
  bool relist = tug_link_slot(header, sequence)->reply.relist;
  return tug_link_decide(header, sequence, relist ? TUG_APPLY_AND_RELIST : TUG_APPLY);
}

bool tug_link_ready(tug_ready *ready, int32_t domain_count, uint64_t count) {
  /* The counters wrap, so they are compared by the sign of their difference. */
  for (int32_t d = 0; d < domain_count; d++)
    if ((int32_t)(atomic_load(&ready[d].count) - (uint32_t)count) < 0)
      return false;
  return true;
}
