#include "hook/molecule/model/subset.h"

#include "hook/molecule/model/cell_parameters.h"
#include "kernels/common/cell.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct word {
  char text[TUG_LABEL_SIZE];
} word;

static word word_of(const char *label, const char *fallback) {
  word made = {""};
  const char *from = *label ? label : fallback;
  for (int i = 0; i < TUG_LABEL_SIZE - 1 && from[i]; i++)
    made.text[i] = (char)(isgraph((unsigned char)from[i]) && from[i] != '!' ? from[i] : '_');
  return made;
}

static word segment_of(const tug_atom *atom) {
  return word_of(atom->segname, *atom->chain ? atom->chain : "SYS");
}

static int compare_ids(const void *a, const void *b) {
  return *(const int32_t *)a - *(const int32_t *)b;
}

/* Counts from 1; 0 is for an atom that is not in the subset. */
static int32_t serial_of(const tug_subset *subset, int32_t id) {
  if (subset->count == subset->structure->atom_count)
    return id + 1;
  const int32_t *found = bsearch(&id, subset->ids, (size_t)subset->count, sizeof id, compare_ids);
  return found ? (int32_t)(found - subset->ids) + 1 : 0;
}

/* With no stream it only counts. */
static int64_t write_bonds(const tug_subset *subset, FILE *to) {
  const int32_t *ends = subset->structure->bonds;
  int64_t count = 0;
  for (int64_t b = 0; b < subset->structure->bond_count; b++) {
    int32_t first = serial_of(subset, ends[2 * b]), second = serial_of(subset, ends[2 * b + 1]);
    count += first && second;
    if (to && first && second)
      fprintf(to, " %7d %7d%s", first, second, count % 4 ? "" : "\n");
  }
  return count;
}

/* In NAMD's dialect blanks part the fields, and VMD reads seven characters of each. */
void tug_subset_write_psf(const tug_subset *subset, FILE *to) {
  fprintf(to, "PSF NAMD\n\n       1 !NTITLE\n REMARKS %s\n\n%8d !NATOM\n", subset->remark,
          subset->count);
  for (int32_t j = 0; j < subset->count; j++) {
    const tug_atom *atom = &subset->structure->atoms[subset->ids[j]];
    char resid[16];
    snprintf(resid, sizeof resid, "%d%.*s", atom->resid, !!isalpha((unsigned char)atom->insertion),
             &atom->insertion);
    word name = word_of(atom->name, "X");
    fprintf(to, "%8d %-4.7s %-4s %-4.7s %-4.7s %-4.7s %10.6f %13.4f %11d\n", j + 1,
            segment_of(atom).text, resid, word_of(atom->resname, "UNK").text, name.text,
            word_of(atom->type, name.text).text, atom->charge, atom->mass, 0);
  }
  fprintf(to, "\n%8" PRId64 " !NBOND: bonds\n", write_bonds(subset, NULL));
  if (write_bonds(subset, to) % 4)
    fputc('\n', to);
  static const char *const empty[] = {"NTHETA: angles", "NPHI: dihedrals", "NIMPHI: impropers",
                                      "NDON: donors", "NACC: acceptors"};
  for (size_t i = 0; i < sizeof empty / sizeof *empty; i++)
    fprintf(to, "\n       0 !%s\n\n", empty[i]);
}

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
  word name = word_of(atom->name, "X");
  bool indented = strlen(name.text) < 4 && strlen(atom->element) < 2;
  fprintf(to, "ATOM  %5d %s%-*.4s %-4.4s%1.1s%4d%c   ", serial % 100000, indented ? " " : "",
          4 - indented, name.text, word_of(atom->resname, "UNK").text,
          word_of(atom->chain, "").text, atom->resid % (atom->resid < 0 ? 1000 : 10000),
          isalpha((unsigned char)atom->insertion) ? atom->insertion : ' ');
  for (int c = 0; c < 3; c++)
    write_coordinate(x[c], to);
  fprintf(to, "  1.00  0.00      %-4.4s%2.2s\n", segment_of(atom).text,
          word_of(atom->element, "").text);
}

void tug_subset_write_pdb(const tug_subset *subset, const float *frame, const double cell[9],
                          FILE *to) {
  double lengths[3], cosines[3], rotation[3][3];
  bool turned = tug_cell_to_cosines(cell, lengths, cosines, rotation);
  fprintf(to, "REMARK %s\n", subset->remark);
  if (tug_dot(lengths, lengths) > 0)
    fprintf(to, "CRYST1%9.3f%9.3f%9.3f%7.2f%7.2f%7.2f P 1           1\n", lengths[0], lengths[1],
            lengths[2], acos(cosines[0]) * 180 / M_PI, acos(cosines[1]) * 180 / M_PI,
            acos(cosines[2]) * 180 / M_PI);
  size_t all = (size_t)subset->structure->atom_count;
  for (int32_t j = 0; j < subset->count; j++) {
    const float *from = &frame[subset->ids[j]];
    const double given[3] = {from[0], from[all], from[2 * all]};
    double x[3];
    for (int c = 0; c < 3; c++)
      x[c] = turned ? tug_dot(rotation[c], given) : given[c];
    write_atom(&subset->structure->atoms[subset->ids[j]], j + 1, x, to);
  }
  fputs("END\n", to);
}
