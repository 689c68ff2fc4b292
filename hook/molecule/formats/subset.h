/* What a format prints: some atoms of a structure, and one frame. */
#ifndef TUG_MOLECULE_FORMATS_SUBSET_H
#define TUG_MOLECULE_FORMATS_SUBSET_H

#include "hook/molecule/formats/frame.h"
#include "hook/molecule/model/cell_parameters.h"
#include "hook/molecule/model/structure.h"

#include <ctype.h>
#include <stdio.h>

typedef struct tug_subset {
  const tug_structure *structure; /* may be NULL for a format that holds no labels */
  const int32_t *ids;             /* ascending; NULL for all atoms */
  int32_t count;
  const char *remark; /* one short line, for the formats that have a title */
  int decimals;       /* of a nanometre, in XTC and GRO; 0 means 3 */
} tug_subset;

enum { TUG_NO_MODEL = 0 };

/* `frame` has all the structure's atoms, and may be NULL for a format that holds no coordinates.
 * `model` counts a trajectory's frames from 1, and is TUG_NO_MODEL for a structure file. A printer
 * keeps no state, so several threads may run it at once. The caller checks `to` for errors. */
typedef tug_status tug_printer(const tug_subset *subset, const tug_frame *frame, int64_t model,
                               FILE *to, tug_error *error);

static inline int32_t tug_subset_id(const tug_subset *subset, int32_t place) {
  return subset->ids ? subset->ids[place] : place;
}

/* The vector of the subset's atom at `place` in one of a frame's arrays, beside `upright`'s cell.
 */
static inline void tug_subset_vector(const tug_subset *subset, const tug_frame *frame,
                                     const float *planar, const tug_upright *upright, int32_t place,
                                     double x[3]) {
  const float *from = planar + tug_subset_id(subset, place);
  const double given[3] = {from[0], from[frame->atom_count], from[2 * (size_t)frame->atom_count]};
  for (int c = 0; c < 3; c++) {
    const double *row = upright->rotation[c];
    x[c] = upright->turned ? row[0] * given[0] + row[1] * given[1] + row[2] * given[2] : given[c];
  }
}

typedef struct tug_word {
  char text[TUG_LABEL_SIZE];
} tug_word;

/* A label as one word, or `fallback` if it is empty. Blanks and control characters would break a
 * line or a column, and '!' starts a section in a PSF, so each becomes '_'. */
static inline tug_word tug_word_of(const char *label, const char *fallback) {
  tug_word made = {""};
  const char *from = *label ? label : fallback;
  for (int i = 0; i < TUG_LABEL_SIZE - 1 && from[i]; i++)
    made.text[i] = (char)(isgraph((unsigned char)from[i]) && from[i] != '!' ? from[i] : '_');
  return made;
}

static inline tug_word tug_segment_of(const tug_atom *atom) {
  return tug_word_of(atom->segname, *atom->chain ? atom->chain : "SYS");
}

/* Prints "%*.*f", several times as fast. A number that would not fit gives up decimals, and is at
 * last clamped, since readers go by columns. */
void tug_print_column(double value, int width, int decimals, FILE *to);

#endif
