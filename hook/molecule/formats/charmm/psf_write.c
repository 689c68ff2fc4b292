#include "hook/base/log.h"
#include "hook/molecule/formats/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_FOR_VMD = 7 };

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

/* Returns the number of bonds whose atoms are both in the subset. `to` may be NULL. */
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

static void note_long_label(const tug_subset *subset) {
  for (int32_t j = 0; j < subset->count; j++) {
    const tug_atom *atom = &subset->structure->atoms[tug_subset_id(subset, j)];
    const char *labels[] = {atom->segname, atom->resname, atom->name};
    for (int i = 0; i < 3; i++)
      if (strlen(labels[i]) > LONGEST_FOR_VMD) {
        tug_note("warning: the PSF has names such as '%s' in full, but VMD reads none of more than "
                 "%d characters: give it a PDB, in which they are cut",
                 labels[i], LONGEST_FOR_VMD);
        return;
      }
  }
}

/* No selection of a subset is likely to need a long type, so it is shortened for VMD's sake:
 * opls_287 becomes opls287. */
static tug_word short_type(const tug_atom *atom) {
  tug_word type = tug_word_of(atom->type, tug_word_of(atom->name, "X").text);
  for (char *bar; strlen(type.text) > LONGEST_FOR_VMD && (bar = strchr(type.text, '_'));)
    memmove(bar, bar + 1, strlen(bar));
  type.text[LONGEST_FOR_VMD] = 0;
  return type;
}

/* NAMD's dialect separates the fields by blanks, so a name may have any length. */
tug_status tug_psf_print(const tug_subset *subset, const tug_frame *frame, int64_t model, FILE *to,
                         tug_error *error) {
  (void)frame, (void)model, (void)error;
  note_long_label(subset);
  fprintf(to, "PSF NAMD\n\n       1 !NTITLE\n REMARKS %s\n\n%8d !NATOM\n", subset->remark,
          subset->count);
  for (int32_t j = 0; j < subset->count; j++) {
    const tug_atom *atom = &subset->structure->atoms[tug_subset_id(subset, j)];
    char resid[16];
    snprintf(resid, sizeof resid, "%d%.*s", atom->resid, !!isalpha((unsigned char)atom->insertion),
             &atom->insertion);
    tug_word name = tug_word_of(atom->name, "X");
    fprintf(to, "%8d %-4s %-4s %-4s %-4s %-4s %10.6f %13.4f %11d\n", j + 1,
            tug_segment_of(atom).text, resid, tug_word_of(atom->resname, "UNK").text, name.text,
            short_type(atom).text, atom->charge, atom->mass, 0);
  }
  fprintf(to, "\n%8" PRId64 " !NBOND: bonds\n", write_bonds(subset, NULL));
  if (write_bonds(subset, to) % 4)
    fputc('\n', to);
  static const char *const empty[] = {"NTHETA: angles", "NPHI: dihedrals", "NIMPHI: impropers",
                                      "NDON: donors", "NACC: acceptors"};
  for (size_t i = 0; i < sizeof empty / sizeof *empty; i++)
    fprintf(to, "\n       0 !%s\n\n", empty[i]);
  return TUG_OK;
}
