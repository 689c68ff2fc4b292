/* Labels are cut to their five columns, and numbers start again when they outgrow them. */
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/gromacs/units.h"

#include <inttypes.h>

static void print_vector(const double x[3], int width, int decimals, FILE *to) {
  for (int c = 0; c < 3; c++)
    tug_print_column(x[c] / TUG_ANGSTROM_PER_NM, width, decimals, to);
}

tug_status tug_gro_print(const tug_subset *subset, const tug_frame *frame, int64_t model, FILE *to,
                         tug_error *error) {
  (void)model, (void)error;
  const tug_upright upright = tug_cell_upright(frame->cell);
  int decimals = subset->decimals ? subset->decimals : 3;
  fprintf(to, "%s t= %.12g step= %" PRId64 "\n%5d\n", subset->remark, frame->time, frame->step,
          subset->count);
  for (int32_t j = 0; j < subset->count; j++) {
    const tug_atom *atom = &subset->structure->atoms[tug_subset_id(subset, j)];
    double x[3];
    fprintf(to, "%5d%-5.5s%5.5s%5d", atom->resid % (atom->resid < 0 ? 10000 : 100000),
            tug_word_of(atom->resname, "UNK").text, tug_word_of(atom->name, "X").text,
            (j + 1) % 100000);
    tug_subset_vector(subset, frame, frame->xyz, &upright, j, x);
    print_vector(x, decimals + 5, decimals, to);
    if (frame->velocities) {
      tug_subset_vector(subset, frame, frame->velocities, &upright, j, x);
      print_vector(x, decimals + 5, decimals + 1, to);
    }
    fputc('\n', to);
  }
  static const int places[9] = {0, 4, 8, 1, 2, 3, 5, 6, 7};
  const double *h = upright.cell;
  for (int i = 0; i < (h[3] != 0 || h[6] != 0 || h[7] != 0 ? 9 : 3); i++)
    fprintf(to, " %9.5f", h[places[i]] / TUG_ANGSTROM_PER_NM);
  fputc('\n', to);
  return TUG_OK;
}
