/* Labels are cut to their columns, and a frame is rotated as a DCD's frames are. */
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/model/cell_parameters.h"
#include "kernels/common/cell.h"

#include <string.h>

/* A far coordinate gives up decimals to stay in its eight columns. */
static void write_coordinate(double x, FILE *to) {
  int decimals = 3;
  double size = x < 0 ? -10 * x : x;
  for (double limit = 9999; decimals > 0 && size > limit; decimals--)
    limit *= 10;
  fprintf(to, "%8.*f", decimals, fmin(fmax(x, -9999999), 99999999));
}

/* Serials and residue numbers start again when they outgrow their columns. */
static void write_atom(const tug_atom *atom, int32_t serial, const double x[3], FILE *to) {
  tug_word name = tug_word_of(atom->name, "X");
  bool indented = strlen(name.text) < 4 && strlen(atom->element) < 2;
  fprintf(to, "ATOM  %5d %s%-*.4s %-4.4s%1.1s%4d%c   ", serial % 100000, indented ? " " : "",
          4 - indented, name.text, tug_word_of(atom->resname, "UNK").text,
          tug_word_of(atom->chain, "").text, atom->resid % (atom->resid < 0 ? 1000 : 10000),
          isalpha((unsigned char)atom->insertion) ? atom->insertion : ' ');
  for (int c = 0; c < 3; c++)
    write_coordinate(x[c], to);
  fprintf(to, "  1.00  0.00      %-4.4s%2.2s\n", tug_segment_of(atom).text,
          tug_word_of(atom->element, "").text);
}

void tug_pdb_print(const tug_subset *subset, const tug_coordinates *frame, FILE *to) {
  double lengths[3], cosines[3], rotation[3][3];
  bool turned = tug_cell_to_cosines(frame->cell, lengths, cosines, rotation);
  fprintf(to, "REMARK %s\n", subset->remark);
  if (tug_dot(lengths, lengths) > 0)
    fprintf(to, "CRYST1%9.3f%9.3f%9.3f%7.2f%7.2f%7.2f P 1           1\n", lengths[0], lengths[1],
            lengths[2], acos(cosines[0]) * 180 / M_PI, acos(cosines[1]) * 180 / M_PI,
            acos(cosines[2]) * 180 / M_PI);
  size_t all = (size_t)subset->structure->atom_count;
  for (int32_t j = 0; j < subset->count; j++) {
    const float *from = &frame->xyz[tug_subset_id(subset, j)];
    const double given[3] = {from[0], from[all], from[2 * all]};
    double x[3];
    for (int c = 0; c < 3; c++)
      x[c] = turned ? tug_dot(rotation[c], given) : given[c];
    write_atom(&subset->structure->atoms[tug_subset_id(subset, j)], j + 1, x, to);
  }
  fputs("END\n", to);
}
