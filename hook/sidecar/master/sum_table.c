#include "hook/sidecar/master/sum_table.h"

#include "hook/base/integers.h"

#include <inttypes.h>

/* A sum's members: one run of ids or, for pairs, the rows and then the columns. */
typedef struct runs {
  const int32_t *ids[2];
  int32_t counts[2];
} runs;

/* The smaller group gives the rows, since a GPU has a thread for each column. */
static runs members_of(const tug_sum_use *use) {
  switch (use->kind) {
  case TUG_CENTER_SUM:
    return (runs){{use->centers->groups.items[use->set].ids},
                  {use->centers->groups.items[use->set].count}};
  case TUG_MOMENTS_SUM:
    return (runs){{use->moments->sets[use->set].ids}, {use->moments->sets[use->set].count}};
  case TUG_SPRINGS_SUM:
    return (runs){{use->springs->ids}, {use->springs->count}};
  default:
    break;
  }
  const tug_pair_sums *pairs = use->pairs;
  int rows = pairs->counts[1] && pairs->counts[1] < pairs->counts[0];
  return (runs){{pairs->ids[rows], pairs->ids[!rows]}, {pairs->counts[rows], pairs->counts[!rows]}};
}

static bool can_share(const tug_sum_use *a, const tug_sum_use *b) {
  if (a->kind != b->kind || (a->kind != TUG_CENTER_SUM && a->kind != TUG_PAIRS_SUM))
    return false;
  runs first = members_of(a), second = members_of(b);
  for (int r = 0; r < 2; r++)
    if (first.counts[r] != second.counts[r] ||
        (first.counts[r] &&
         memcmp(first.ids[r], second.ids[r], sizeof(int32_t) * (size_t)first.counts[r]) != 0))
      return false;
  if (a->kind == TUG_CENTER_SUM)
    return true;
  const tug_switch *s = &a->pairs->switching, *t = &b->pairs->switching;
  return s->n == t->n && s->m == t->m && s->per_r0_squared == t->per_r0_squared &&
         s->cutoff_squared == t->cutoff_squared;
}

static void add_use(tug_sum_table *table, tug_sum_use use) {
  if (table->uses)
    table->uses[table->use_count] = use;
  table->use_count++;
}

/* With no array of uses yet, it only counts them. */
static void list_uses(const tug_client_list *clients, tug_sum_table *table) {
  table->use_count = 0;
  for (int i = 0; i < clients->steering_count; i++) {
    const tug_client *client = clients->steering[i];
    const tug_sums *asked = &client->request.sums;
    for (int s = 0; s < asked->center_set_count; s++)
      for (int g = 0; g < asked->centers[s]->groups.count; g++)
        add_use(table,
                (tug_sum_use){client, TUG_CENTER_SUM, .centers = asked->centers[s], .set = g});
    for (int s = 0, first = 0; s < asked->moment_set_count; s++) {
      for (int set = 0; set < asked->moments[s]->count; set++)
        add_use(table, (tug_sum_use){client, TUG_MOMENTS_SUM, .moments = asked->moments[s],
                                     .set = set, &tug_entry_of(client)->whole->images[first]});
      first += asked->moments[s]->whole.items[0].count;
    }
    for (int s = 0; s < asked->pair_set_count; s++)
      add_use(table, (tug_sum_use){client, TUG_PAIRS_SUM, .pairs = asked->pairs[s]});
    if (asked->springs)
      add_use(table, (tug_sum_use){client, TUG_SPRINGS_SUM, .springs = asked->springs});
  }
}

static tug_status find_or_add(tug_sum_table *table, tug_sum_use *use, tug_error *error) {
  for (use->sum = 0; table->rows[use->sum].use; use->sum++)
    if (can_share(table->rows[use->sum].use, use))
      return TUG_OK;
  runs members = members_of(use);
  if ((int64_t)members.counts[0] + members.counts[1] >= TUG_MAX_ATOMS - table->counts.members)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the groups hold more than %d atoms", TUG_MAX_ATOMS);
  table->rows[use->sum] = (tug_sum_row){use, .firsts = table->counts};
  tug_sum *sum = &table->sums[use->sum];
  *sum = (tug_sum){use->kind, members.counts[0] + members.counts[1],
                   .row_count = members.counts[1] ? members.counts[0] : 0};
  if (use->kind == TUG_PAIRS_SUM)
    sum->switching = use->pairs->switching;
  tug_sum_divide(sum, &table->counts);
  for (int kind = 0; kind < TUG_SUM_KINDS; kind++)
    table->kind_counts[kind] += kind == sum->kind;
  return TUG_OK;
}

tug_status tug_sum_table_create(const tug_client_list *clients, tug_sum_table *table,
                                tug_error *error) {
  *table = (tug_sum_table){0};
  list_uses(clients, table);
  if (table->use_count > TUG_MOST_SUMS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the clients use more than %d groups", TUG_MOST_SUMS);
  size_t room = (size_t)table->use_count + 1;
  table->uses = calloc(room, sizeof *table->uses);
  table->rows = calloc(room, sizeof *table->rows);
  table->sums = calloc(room, sizeof *table->sums);
  if (!table->uses || !table->rows || !table->sums)
    return TUG_NO_MEMORY(error);
  list_uses(clients, table);
  for (tug_sum_use *use = table->uses; use < table->uses + table->use_count; use++) {
    TUG_TRY(find_or_add(table, use, error));
    table->sums[use->sum].pushes |=
        use->kind == TUG_SPRINGS_SUM || use->client->request.sums.gives_slopes;
  }
  table->members = calloc((size_t)table->counts.members + 1, sizeof *table->members);
  return table->members ? TUG_OK : TUG_NO_MEMORY(error);
}

void tug_sum_table_destroy(tug_sum_table *table) {
  free(table->uses);
  free(table->rows);
  free(table->sums);
  free(table->members);
}

/* Centres and moments also need the atoms by which they are made whole. */
int64_t tug_sum_table_list_atoms(const tug_sum_table *table, int32_t *ids) {
  int64_t count = 0;
  for (const tug_sum_use *use = table->uses; use < table->uses + table->use_count; use++) {
    if (use->kind == TUG_CENTER_SUM || use->kind == TUG_MOMENTS_SUM) {
      const tug_groups *groups =
          use->kind == TUG_CENTER_SUM ? &use->centers->groups : &use->moments->whole;
      for (int32_t j = 0; !use->set && j < groups->atom_count; j++, count++)
        if (ids)
          ids[count] = groups->atoms[j].id;
      continue;
    }
    runs members = members_of(use);
    for (int r = 0; r < 2; count += members.counts[r++])
      if (ids && members.counts[r])
        memcpy(&ids[count], members.ids[r], sizeof *ids * (size_t)members.counts[r]);
  }
  return count;
}

static void describe_member(const tug_sum_use *use, ptrdiff_t j, tug_sum_member *member) {
  if (use->kind == TUG_CENTER_SUM)
    member->weight = use->centers->groups.items[use->set].fractions[j];
  if (use->kind == TUG_SPRINGS_SUM && use->springs->references)
    tug_planar_get(use->springs->references, use->springs->count, (int32_t)j, member->reference);
  if (use->kind != TUG_MOMENTS_SUM)
    return;
  const tug_weighted_atoms *set = &use->moments->sets[use->set];
  const tug_group *whole = &use->moments->whole.items[0];
  member->weight = set->weights[j];
  memcpy(member->images, use->images[tug_ids_find(whole->ids, whole->count, set->ids[j])],
         sizeof member->images);
  if (set->references)
    memcpy(member->reference, &set->references[3 * j], sizeof member->reference);
}

void tug_sum_table_fill(tug_sum_table *table, const int32_t *ids, int32_t count) {
  tug_sum_member *member = table->members;
  for (int32_t s = 0; s < table->counts.sums; s++) {
    const tug_sum_use *use = table->rows[s].use;
    runs members = members_of(use);
    for (int r = 0; r < 2; r++)
      for (int32_t j = 0; j < members.counts[r]; j++, member++) {
        member->entry = tug_ids_find(ids, count, members.ids[r][j]);
        describe_member(use, j, member);
      }
    if (use->kind == TUG_SPRINGS_SUM)
      table->sums[s].springs = use->springs->springs;
  }
}

static void deliver(const tug_sum_use *use, const double *totals, int reading) {
  if (use->kind == TUG_CENTER_SUM) {
    memcpy(use->centers->centers[use->set], &totals[TUG_CENTER_POSITION], sizeof(double[3]));
    memset(use->centers->forces[use->set], 0, sizeof(double[3]));
  } else if (use->kind == TUG_MOMENTS_SUM) {
    tug_weighted_atoms *set = &use->moments->sets[use->set];
    const double *second = &totals[TUG_MOMENTS_SECOND];
    memcpy(set->moments.first, &totals[TUG_MOMENTS_FIRST], sizeof set->moments.first);
    memcpy(set->moments.correlation, &totals[TUG_MOMENTS_CORRELATION], sizeof(double[9]));
    set->moments.second = second[0] + second[1] + second[2];
    set->slopes = (tug_moments){0};
  } else if (use->kind == TUG_PAIRS_SUM) {
    use->pairs->value = totals[TUG_PAIRS_FAULTS] != 0 ? NAN : totals[TUG_PAIRS_VALUE];
    use->pairs->slope = 0;
  } else {
    double k = use->springs->wells[reading].k;
    use->springs->readings[reading] =
        (tug_springs_reading){totals[TUG_SPRINGS_POSITION], k * totals[TUG_SPRINGS_FORCE],
                              k * totals[TUG_SPRINGS_ENERGY]};
  }
}

tug_status tug_sum_table_deliver(tug_sum_table *table, const tug_partial *partials,
                                 int32_t domain_count, int reading, int64_t step,
                                 tug_error *error) {
  for (int32_t s = 0; s < table->counts.sums; s++) {
    const tug_sum *sum = &table->sums[s];
    tug_sum_row *row = &table->rows[s];
    memset(row->totals, 0, sizeof row->totals);
    for (ptrdiff_t d = 0; d < domain_count; d++)
      tug_sum_add_partials(sum, &partials[d * table->counts.partials + row->firsts.partials],
                           row->totals);
    if (sum->kind != TUG_PAIRS_SUM && row->totals[TUG_ATOMS_HELD] != sum->member_count)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                      "at step %" PRId64 ", the engine's domains hold %.0f of the %d listed atoms",
                      step, row->totals[TUG_ATOMS_HELD], sum->member_count);
  }
  for (const tug_sum_use *use = table->uses; use < table->uses + table->use_count; use++)
    deliver(use, table->rows[use->sum].totals, reading);
  return TUG_OK;
}

static void add_factors(const tug_sum_use *use, double times, double *factors) {
  if (use->kind == TUG_CENTER_SUM) {
    for (int c = 0; c < 3; c++)
      factors[c] += times * use->centers->forces[use->set][c];
  } else if (use->kind == TUG_MOMENTS_SUM) {
    const tug_moments *slopes = &use->moments->sets[use->set].slopes;
    factors[TUG_MOMENTS_A] = -2 * times * slopes->second;
    for (int a = 0; a < 3; a++) {
      factors[TUG_MOMENTS_F + a] = -times * slopes->first[a];
      for (int b = 0; b < 3; b++)
        factors[TUG_MOMENTS_M + 3 * a + b] = -times * slopes->correlation[a][b];
    }
  } else {
    factors[0] +=
        use->kind == TUG_PAIRS_SUM ? -times * use->pairs->slope : use->springs->wells[0].k;
  }
}

void tug_sum_table_collect(const tug_sum_table *table, int64_t step, double *factors,
                           double virial[9], double net_force[3]) {
  memset(factors, 0, sizeof *factors * (size_t)table->counts.factors);
  for (const tug_sum_use *use = table->uses; use < table->uses + table->use_count; use++)
    add_factors(use, tug_impulse(use->client->request.stride, step),
                &factors[table->rows[use->sum].firsts.factors]);
  for (int32_t s = 0; s < table->counts.sums; s++)
    tug_sum_add_virial(&table->sums[s], table->rows[s].totals,
                       &factors[table->rows[s].firsts.factors], virial, net_force);
}
