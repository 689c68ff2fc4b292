/* Atom selections in VMD's language. */
#ifndef TUG_MOLECULE_SELECT_SELECT_H
#define TUG_MOLECULE_SELECT_SELECT_H

#include "hook/molecule/model/structure.h"

typedef struct tug_selection tug_selection;

/* Needs no structure. An error points at the offending word. */
tug_status tug_selection_parse(const char *text, tug_selection **selection, tug_error *error);
void tug_selection_destroy(tug_selection *selection);

/* Only parses. */
static inline tug_status tug_selection_check(const char *text, tug_error *error) {
  tug_selection *selection = NULL;
  tug_status status = tug_selection_parse(text, &selection, error);
  tug_selection_destroy(selection);
  return status;
}

/* Whether the answer depends on coordinates. */
bool tug_selection_is_dynamic(const tug_selection *selection);

/* Writes the selected ids, ascending, to `ids`, which has room for every atom; there may be none.
 * With NULL `positions` and `cell` it uses the structure's own. It derives masses or bonds if the
 * selection needs them, and fails, naming the keyword, on what cannot be derived. */
tug_status tug_selection_evaluate(tug_selection *selection, tug_structure *structure,
                                  const double *positions, const double cell[9], int32_t *ids,
                                  int32_t *count, tug_error *error);

/* Parses and evaluates once. An empty selection is an error. The caller frees `*ids`. */
tug_status tug_select(const char *text, tug_structure *structure, const double *positions,
                      const double cell[9], int32_t **ids, int32_t *count, tug_error *error);

/* The same, but an index or serial that the structure lacks is an error too. VMD passes over those,
 * which in a config would quietly give another group than was meant. */
tug_status tug_select_strictly(const char *text, tug_structure *structure, int32_t **ids,
                               int32_t *count, tug_error *error);

#endif
