#include "hook/sidecar/variables/atom_sums.h"

#include "hook/molecule/select/select.h"

tug_status tug_atom_sums_select(tug_atom_sums *sums, const char *selection, bool by_mass,
                                tug_structure *structure, tug_error *error) {
  tug_groups weighed = {0};
  int32_t *ids, count;
  TUG_TRY(tug_select_strictly(selection, structure, &ids, &count, error));
  tug_status status = tug_groups_add(&weighed, ids, count, by_mass ? structure : NULL, error);
  sums->moments.sets[sums->moments.count++] =
      (tug_weighted_atoms){.count = count, .ids = ids, .weights = weighed.items->fractions};
  return status;
}

tug_status tug_atom_sums_complete(tug_atom_sums *sums, const tug_run *run, tug_error *error) {
  const tug_weighted_atoms *a = &sums->moments.sets[0], *b = &sums->moments.sets[1];
  int32_t *ids = malloc(sizeof *ids * ((size_t)a->count + (size_t)b->count)), count = 0;
  if (!ids)
    return TUG_NO_MEMORY(error);
  for (int32_t i = 0, j = 0; i < a->count || j < b->count; count++) {
    int32_t first = i < a->count ? a->ids[i] : INT32_MAX;
    int32_t second = j < b->count ? b->ids[j] : INT32_MAX;
    ids[count] = first < second ? first : second;
    i += first <= second;
    j += second <= first;
  }
  TUG_TRY(tug_groups_add(&sums->moments.whole, ids, count, NULL, error));
  return tug_groups_complete(&sums->moments.whole, run->structure, run->whole, error);
}

void tug_atom_sums_destroy(tug_atom_sums *sums) {
  tug_groups_destroy(&sums->moments.whole);
  for (int s = 0; s < 2; s++) {
    free(sums->moments.sets[s].ids);
    free(sums->moments.sets[s].weights);
    free(sums->moments.sets[s].references);
    free(sums->pairs.ids[s]);
  }
  free(sums->own);
}

int64_t tug_atom_sums_count(const tug_atom_sums *sums) {
  return (int64_t)sums->moments.whole.items->count + sums->pairs.counts[0] + sums->pairs.counts[1];
}

uint64_t tug_atom_sums_digest(const tug_atom_sums *sums, uint64_t digest) {
  for (int s = 0; s < 2; s++) {
    const tug_weighted_atoms *set = &sums->moments.sets[s];
    int32_t count = sums->moments.count ? set->count : sums->pairs.counts[s];
    digest = tug_digest(digest, &count, sizeof count);
    digest = tug_digest(digest, sums->moments.count ? set->ids : sums->pairs.ids[s],
                        sizeof(int32_t) * (size_t)count);
    if (set->references)
      digest = tug_digest(digest, set->references, sizeof(double[3]) * (size_t)count);
  }
  return digest;
}

void tug_atom_sums_push(tug_atom_sums *sums, double times, const tug_moments moment_slopes[2],
                        double pair_slope) {
  sums->pairs.slope += times * pair_slope;
  for (int s = 0; s < sums->moments.count; s++) {
    tug_moments *total = &sums->moments.sets[s].slopes;
    total->second += times * moment_slopes[s].second;
    for (int a = 0; a < 3; a++) {
      total->first[a] += times * moment_slopes[s].first[a];
      for (int b = 0; b < 3; b++)
        total->correlation[a][b] += times * moment_slopes[s].correlation[a][b];
    }
  }
}
