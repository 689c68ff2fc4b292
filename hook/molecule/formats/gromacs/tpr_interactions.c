/* The kinds of interaction, in the order in which a TPR numbers and lists them. The names in the
 * comments are GROMACS's. */
#include "hook/molecule/formats/gromacs/tpr.h"
#include "hook/molecule/model/array.h"

typedef enum role { OTHER, BOND, RIGID_WATER, SITE } role;

typedef struct kind {
  int reals, integers; /* in one set of parameters */
  role role;
  int atoms;   /* in one interaction; given only where it has a role */
  int since;   /* the first version of the file that has it */
  int changed; /* from this version on, it has `reals_now`, and no integers */
  int reals_now;
} kind;

#define ENERGY_TERM(version)                                                                       \
  { .since = (version) }
#define PAIR(count, ...)                                                                           \
  { .reals = (count), .role = BOND, .atoms = 2, __VA_ARGS__ }
#define BUILT(count, from, ...)                                                                    \
  { .reals = (count), .role = SITE, .atoms = 1 + (from), __VA_ARGS__ }

// clang-format off
static const kind kinds[] = {
    PAIR(4, ), PAIR(4, ), PAIR(3, .changed = 79, .reals_now = 6),   /* BONDS, G96BONDS, MORSE */
    PAIR(3, ), PAIR(0, ), PAIR(4, ), PAIR(2, ),   /* CUBICBONDS, CONNBONDS, HARMONIC, FENEBONDS */
    PAIR(2, .integers = 1), PAIR(2, .integers = 1), PAIR(8, .since = 70), /* TAB, TABNC, RESTR */
    {.reals = 4}, {.reals = 4},                                     /* ANGLES, G96ANGLES */
    {.reals = 2, .since = 98, .changed = 134, .reals_now = 4},      /* RESTRANGLES */
    {.reals = 4, .since = 76}, {.reals = 3}, {.reals = 4},          /* LINEAR_ANGLES, CROSS_* */
    {.reals = 4, .changed = 79, .reals_now = 8},                    /* UREY_BRADLEY */
    {.reals = 6}, {.reals = 2, .integers = 1},                      /* QUARTIC_ANGLES, TABANGLES */
    {.reals = 4, .integers = 1}, {.reals = 12},                     /* PDIHS, RBDIHS */
    {.reals = 2, .since = 98, .changed = 134, .reals_now = 4},      /* RESTRDIHS */
    {.reals = 6, .since = 98, .changed = 134, .reals_now = 12},     /* CBTDIHS */
    {.reals = 12}, {.reals = 4}, {.reals = 4, .integers = 1},       /* FOURDIHS, IDIHS, PIDIHS */
    {.reals = 2, .integers = 1}, {.integers = 2, .since = 65},      /* TABDIHS, CMAP */
    {.reals = 9, .since = 60, .changed = 68, .reals_now = 5},       /* GB12 */
    {.reals = 9, .since = 61, .changed = 68, .reals_now = 5},       /* GB13 */
    {.reals = 9, .since = 61, .changed = 68, .reals_now = 5},       /* GB14 */
    ENERGY_TERM(72), ENERGY_TERM(72), {.reals = 4}, ENERGY_TERM(0), /* ..., LJ14, COUL14 */
    {.reals = 5}, {.reals = 4}, {.reals = 2}, {.reals = 3},         /* LJC14_Q, LJC_NB, LJ, BHAM */
    ENERGY_TERM(0), ENERGY_TERM(0), ENERGY_TERM(0), ENERGY_TERM(0), /* LJ_LR to COUL_SR */
    ENERGY_TERM(0), ENERGY_TERM(0), ENERGY_TERM(0), ENERGY_TERM(93), ENERGY_TERM(0), /* to DPD */
    {.reals = 1}, {.reals = 6},                                     /* POLARIZATION, WATER_POL */
    {.reals = 4, .changed = 127, .reals_now = 3}, {.reals = 3, .since = 76}, /* THOLE, ANHARM */
    {.reals = 12}, {.reals = 5, .integers = 1, .since = 90},        /* POSRES, FBPOSRES */
    {.reals = 4, .integers = 2}, ENERGY_TERM(0),                    /* DISRES */
    {.reals = 3, .integers = 3}, ENERGY_TERM(0),                    /* ORIRES */
    {.reals = 4, .integers = 1}, {.reals = 4, .integers = 1},       /* ANGRES, ANGRESZ */
    {.reals = 3, .integers = 2, .changed = 72, .reals_now = 6}, ENERGY_TERM(0), /* DIHRES */
    PAIR(2, ), PAIR(2, ), {.reals = 2, .role = RIGID_WATER, .atoms = 3}, /* CONSTR, NC, SETTLE */
    BUILT(0, 1, .since = 121), BUILT(1, 2, ), BUILT(1, 2, .since = 118), /* VSITE1, 2, 2FD */
    BUILT(2, 3, ), BUILT(2, 3, ), BUILT(2, 3, ), BUILT(3, 3, ),     /* VSITE3, FD, FAD, OUT */
    BUILT(3, 4, ), BUILT(3, 4, ), BUILT(1, 1, .integers = 1),       /* VSITE4FD, FDN, VSITEN */
    ENERGY_TERM(0), ENERGY_TERM(117), ENERGY_TERM(0), ENERGY_TERM(137), /* COM_PULL to ENNPOT */
    ENERGY_TERM(0), ENERGY_TERM(0), ENERGY_TERM(0), ENERGY_TERM(0), ENERGY_TERM(0), /* to TEMP */
    ENERGY_TERM(69), ENERGY_TERM(66), ENERGY_TERM(0), ENERGY_TERM(0), ENERGY_TERM(0), /* to DVDL */
    ENERGY_TERM(0), ENERGY_TERM(79), ENERGY_TERM(79), ENERGY_TERM(79), ENERGY_TERM(79),
    ENERGY_TERM(79)};                                               /* DKDL to DVDL_TEMPERATURE */
// clang-format on
_Static_assert(TUG_LENGTH(kinds) == 95, "GROMACS 2025 and 2026 have 95 kinds");

void tug_tpr_skip_parameters(tug_tpr *file) {
  int64_t sizes[TUG_LENGTH(kinds)];
  uint32_t known = 0;
  for (const kind *k = kinds; k < kinds + TUG_LENGTH(kinds); k++)
    if (file->version >= k->since)
      sizes[known++] = k->changed && file->version >= k->changed
                           ? k->reals_now * file->real_bytes
                           : k->reals * file->real_bytes + 4 * k->integers;
  tug_tpr_integer(file); /* the number of atom types */
  int64_t count = tug_cursor_count(&file->cursor, 4, 4);
  const uint8_t *numbers = tug_cursor_skip(&file->cursor, count, 4);
  /* The power of the repulsion, and the scale of 1-4 charges. */
  tug_cursor_skip(&file->cursor, 1, (file->version >= 66 ? 8 : 0) + file->real_bytes);
  for (int64_t i = 0; i < count && !file->cursor.failed; i++) {
    uint32_t number = tug_be_word(numbers + 4 * i);
    tug_cursor_skip(&file->cursor, number < known ? 1 : -1, number < known ? sizes[number] : 0);
  }
}

/* `bonded` marks the atoms that have a bond. Sites come after all bonds in the lists. */
static tug_status add_bonds(tug_tpr *file, const kind *k, const uint8_t *words, int64_t count,
                            tug_builder *molecule, bool *bonded, tug_error *error) {
  bool oxygen_alone = k->role == RIGID_WATER && file->version < 78;
  int64_t width = oxygen_alone ? 2 : 1 + k->atoms;
  file->cursor.failed |= count % width != 0;
  for (int64_t i = 0; i < count && !file->cursor.failed; i += width) {
    uint32_t first = tug_be_word(words + 4 * (i + 1));
    for (uint32_t j = 1; j <= (k->role == RIGID_WATER ? 2 : 1); j++) {
      uint32_t other = oxygen_alone ? first + j : tug_be_word(words + 4 * (i + 1 + j));
      uint32_t atom_count = (uint32_t)molecule->structure->atom_count;
      file->cursor.failed |= first >= atom_count || other >= atom_count;
      if (file->cursor.failed || first == other || (k->role == SITE && bonded[first]))
        continue;
      TUG_TRY(tug_builder_add_bond(molecule, (int32_t)first, (int32_t)other, error));
      bonded[first] = true;
      bonded[other] |= k->role != SITE; /* which may be a site that still needs its own bond */
    }
  }
  return TUG_OK;
}

tug_status tug_tpr_read_interactions(tug_tpr *file, tug_builder *molecule, tug_error *error) {
  bool *bonded = calloc((molecule ? (size_t)molecule->structure->atom_count : 0) + 1, 1);
  tug_status status = bonded ? TUG_OK : TUG_NO_MEMORY(error);
  for (const kind *k = kinds; k < kinds + TUG_LENGTH(kinds) && status == TUG_OK; k++) {
    int64_t count = file->version >= k->since ? tug_cursor_count(&file->cursor, 4, 4) : 0;
    const uint8_t *words = tug_cursor_skip(&file->cursor, count, 4);
    if (words && molecule && k->role != OTHER)
      status = add_bonds(file, k, words, count, molecule, bonded, error);
  }
  free(bonded);
  return status;
}
