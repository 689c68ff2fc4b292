/* GROMACS's run input, as far as mdtug needs it: the kinds of molecule, how many there are of each,
 * the cell and the positions. Nothing in the file gives a part's length, so every part before the
 * positions has to be understood in order to be passed over. */
#ifndef TUG_MOLECULE_FORMATS_GROMACS_TPR_H
#define TUG_MOLECULE_FORMATS_GROMACS_TPR_H

#include "hook/molecule/formats/big_endian.h"
#include "hook/molecule/model/builder.h"

typedef struct tug_tpr {
  tug_cursor cursor;
  int version, real_bytes;
  /* From GROMACS 2020 on, what follows the header is not XDR, which pads all to 4 bytes. */
  int char_bytes, short_bytes;
} tug_tpr;

static inline int32_t tug_tpr_integer(tug_tpr *file) {
  return (int32_t)tug_cursor_integer(&file->cursor, 4);
}

/* Passes over a count, and that many items. Returns the count. */
static inline int64_t tug_tpr_skip_list(tug_tpr *file, int64_t item_bytes) {
  int64_t count = tug_cursor_count(&file->cursor, 4, item_bytes);
  tug_cursor_skip(&file->cursor, count, item_bytes);
  return count;
}

/* Passes over the force field's parameters. */
void tug_tpr_skip_parameters(tug_tpr *file);

/* Reads one list of atoms for each kind of interaction, and adds the bonds among them to
 * `molecule`, which may be NULL. A virtual site with no bond gets one to an atom that it is built
 * from. */
tug_status tug_tpr_read_interactions(tug_tpr *file, tug_builder *molecule, tug_error *error);

#endif
