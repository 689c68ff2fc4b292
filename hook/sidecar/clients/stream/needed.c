#include "hook/sidecar/clients/stream/needed.h"

#include "hook/base/error.h"
#include "hook/molecule/model/sets.h"

#include <stdlib.h>

/* Unites the atoms that wrapping may tie together: by bonds, and by residue too if that is
 * the compound. `scratch` has a number for each atom. */
static void unite_ties(const tug_structure *structure, bool by_residue, int32_t *scratch,
                       int32_t *sets) {
  for (int64_t i = 0; i < structure->bond_count; i++)
    tug_sets_unite(sets, structure->bonds[2 * i], structure->bonds[2 * i + 1]);
  for (int32_t id = 0; by_residue && id < structure->atom_count; id++)
    scratch[structure->residue[id]] = id;
  for (int32_t id = 0; by_residue && id < structure->atom_count; id++)
    tug_sets_unite(sets, id, scratch[structure->residue[id]]);
}

tug_status tug_stream_find_needed(tug_structure *structure, const int32_t *ids, int32_t count,
                                  const tug_wrapping *wrapping, int32_t **needed,
                                  int32_t *needed_count, tug_error *error) {
  *needed = NULL;
  *needed_count = 0;
  int32_t all = structure->atom_count;
  bool joins = wrapping->compound != TUG_BY_ATOM || wrapping->center_selection;
  /* Bonds that are missing are derived from all positions of the first frame. */
  if (count == all || (joins && !(structure->has & TUG_HAS_BONDS)))
    return TUG_OK;
  if (joins && !structure->residue)
    TUG_TRY(tug_structure_index(structure, error));
  int32_t *sets = calloc((size_t)all, sizeof *sets), *list = calloc((size_t)all, sizeof *list);
  bool *wanted = calloc((size_t)all, sizeof *wanted), enough = sets && list && wanted;
  if (enough) {
    tug_sets_separate(sets, all);
    if (joins)
      unite_ties(structure, wrapping->compound == TUG_BY_RESIDUE, list, sets);
    tug_sets_number(sets, all);
    for (int32_t j = 0; j < count; j++)
      wanted[sets[ids[j]]] = true;
    for (int32_t j = 0; wrapping->center_selection && j < wrapping->center_count; j++)
      wanted[sets[wrapping->center_selection[j]]] = true;
    for (int32_t id = 0; id < all; id++)
      if (wanted[sets[id]])
        list[(*needed_count)++] = id;
  }
  free(sets);
  free(wanted);
  *needed = list;
  return enough ? TUG_OK : TUG_NO_MEMORY(error);
}
