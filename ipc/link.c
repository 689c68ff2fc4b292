#include "ipc/link.h"

/* Hands out `bytes` of a block. Parts start on their own cache lines. */
static void *take(char *block, size_t *used, bool wanted, size_t bytes) {
  if (!wanted)
    return NULL;
  size_t at = *used;
  *used += (bytes + 127) / 128 * 128;
  return block ? block + at : NULL;
}

static size_t vectors_in(uint32_t fields) {
  return 1 + (fields & TUG_FIELD_VELOCITIES ? 1 : 0) + (fields & TUG_FIELD_TOTALS ? 1 : 0);
}

static size_t vectors_before(const tug_plan *plan, uint32_t stream) {
  size_t vectors = 0;
  for (uint32_t s = 0; s < stream; s++)
    vectors += TUG_FRAME_RING * vectors_in(plan->frame_fields[s]);
  return vectors;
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
  view->weights =
      take(link, &sizes.link, plan->center_count, vectors / 3 * (size_t)plan->center_count);
  view->center_sums =
      take(exchange, &sizes.exchange, plan->center_count,
           sizeof(double) * TUG_MAX_DOMAINS * TUG_MAX_CENTERS * TUG_LINK_CENTER_SUMS);
  view->bias = take(exchange, &sizes.exchange, true, vectors);
  view->totals = take(exchange, &sizes.exchange, plan->fields & TUG_FIELD_TOTALS, vectors);
  view->positions = take(exchange, &sizes.exchange, mailbox, vectors);
  view->stamps = take(exchange, &sizes.exchange, mailbox, words);
  view->velocities = take(exchange, &sizes.exchange, mailbox & TUG_FIELD_VELOCITIES, vectors);
  view->images = take(exchange, &sizes.exchange, mailbox & TUG_FIELD_IMAGES, 3 * words);
  view->fixed = take(exchange, &sizes.exchange, mailbox & TUG_FIELD_FIXED, words);
  sizes.snapshots =
      3 * sizeof(float) * (size_t)atom_count * vectors_before(plan, plan->stream_count);
  return sizes;
}

tug_frame_view tug_link_frame(const tug_plan *plan, int32_t atom_count, void *snapshots,
                              uint32_t stream, uint32_t count) {
  uint32_t fields = plan->frame_fields[stream];
  size_t floats = 3 * (size_t)atom_count;
  size_t index = vectors_before(plan, stream) + count % TUG_FRAME_RING * vectors_in(fields);
  float *first = (float *)snapshots + floats * index;
  return (tug_frame_view){first, fields & TUG_FIELD_VELOCITIES ? first + floats : NULL,
                          fields & TUG_FIELD_TOTALS ? first + floats * (vectors_in(fields) - 1)
                                                    : NULL};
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
