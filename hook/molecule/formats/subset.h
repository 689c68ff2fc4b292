/* What a text format prints: some atoms of a structure, and one frame's coordinates. */
#ifndef TUG_MOLECULE_FORMATS_SUBSET_H
#define TUG_MOLECULE_FORMATS_SUBSET_H

#include "hook/molecule/model/structure.h"

#include <ctype.h>
#include <stdio.h>

typedef struct tug_subset {
  const tug_structure *structure;
  const int32_t *ids; /* ascending; NULL for all atoms */
  int32_t count;
  const char *remark; /* one short line, for the formats that have a title */
} tug_subset;

typedef struct tug_coordinates {
  const float *xyz;   /* planar, of all the structure's atoms */
  const double *cell; /* 9 values */
  int64_t step;
  double time; /* ps */
} tug_coordinates;

/* `frame` may be NULL for a format that holds no coordinates. The caller checks `to` for errors. */
typedef void tug_printer(const tug_subset *subset, const tug_coordinates *frame, FILE *to);

static inline int32_t tug_subset_id(const tug_subset *subset, int32_t place) {
  return subset->ids ? subset->ids[place] : place;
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

#endif
