/* Labels are cut to their columns, and a frame is rotated as a DCD's frames are. */
#include "hook/molecule/formats/formats.h"
#include "kernels/common/cell.h"

#include <inttypes.h>
#include <string.h>

/* Serials and residue numbers start again when they outgrow their columns. */
static void write_atom(const tug_atom *atom, int32_t serial, const double x[3], bool has_flags,
                       FILE *to) {
  tug_word name = tug_word_of(atom->name, "X");
  bool indented = strlen(name.text) < 4 && strlen(atom->element) < 2;
  fprintf(to, "ATOM  %5d %s%-*.4s%c%-4.4s%1.1s%4d%c   ", serial % 100000, indented ? " " : "",
          4 - indented, name.text, isalnum((unsigned char)atom->altloc) ? atom->altloc : ' ',
          tug_word_of(atom->resname, "UNK").text, tug_word_of(atom->chain, "").text,
          atom->resid % (atom->resid < 0 ? 1000 : 10000),
          isalpha((unsigned char)atom->insertion) ? atom->insertion : ' ');
  for (int c = 0; c < 3; c++)
    tug_print_column(x[c], 8, 3, to);
  tug_print_column(has_flags ? atom->occupancy : 1, 6, 2, to);
  tug_print_column(has_flags ? atom->beta : 0, 6, 2, to);
  fprintf(to, "      %-4.4s%2.2s\n", tug_segment_of(atom).text,
          tug_word_of(atom->element, "").text);
}

/* A model has its step and time in a title, as GROMACS writes and reads them. */
tug_status tug_pdb_print(const tug_subset *subset, const tug_frame *frame, int64_t model, FILE *to,
                         tug_error *error) {
  (void)error;
  const tug_upright upright = tug_cell_upright(frame->cell);
  const double *lengths = upright.lengths, *cosines = upright.cosines;
  if (model)
    fprintf(to, "TITLE     %s t= %.12g step= %" PRId64 "\n", subset->remark, frame->time,
            frame->step);
  else
    fprintf(to, "REMARK %s\n", subset->remark);
  if (tug_dot(lengths, lengths) > 0)
    fprintf(to, "CRYST1%9.3f%9.3f%9.3f%7.2f%7.2f%7.2f P 1           1\n", lengths[0], lengths[1],
            lengths[2], acos(cosines[0]) * 180 / M_PI, acos(cosines[1]) * 180 / M_PI,
            acos(cosines[2]) * 180 / M_PI);
  if (model)
    fprintf(to, "MODEL %8" PRId64 "\n", model);
  for (int32_t j = 0; j < subset->count; j++) {
    double x[3];
    tug_subset_vector(subset, frame, frame->xyz, &upright, j, x);
    write_atom(&subset->structure->atoms[tug_subset_id(subset, j)], j + 1, x,
               subset->structure->has & TUG_HAS_BETA, to);
  }
  fputs(model ? "ENDMDL\n" : "END\n", to);
  return TUG_OK;
}
