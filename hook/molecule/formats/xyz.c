/* Extended XYZ, as ASE and OVITO read it. Each frame states its own atom count, and each line its
 * atom's index, so the atoms may differ from frame to frame. */
#include "hook/molecule/formats/formats.h"

#include <inttypes.h>

static void print(const tug_subset *subset, const tug_coordinates *frame, FILE *to) {
  const double *h = frame->cell;
  fprintf(to,
          "%d\nLattice=\"%.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g\" "
          "Properties=species:S:1:pos:R:3:index:I:1 step=%" PRId64 " time=%.12g\n",
          subset->count, h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7], h[8], frame->step,
          frame->time);
  size_t all = (size_t)subset->structure->atom_count;
  for (int32_t j = 0; j < subset->count; j++) {
    int32_t id = tug_subset_id(subset, j);
    const char *element = subset->structure->atoms[id].element;
    const float *x = &frame->xyz[id];
    int letters = isalpha((unsigned char)element[0]) ? 1 + !!isalpha((unsigned char)element[1]) : 0;
    fprintf(to, "%.*s %.4f %.4f %.4f %d\n", letters ? letters : 1, letters ? element : "X", x[0],
            x[all], x[2 * all], id);
  }
}

const tug_format tug_xyz_format = {"XYZ", .print = print, .writer = &tug_text_writer};
