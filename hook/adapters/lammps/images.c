/* Image flags. LAMMPS keeps them so that unwrapped positions are continuous, through a flip of the
 * box too. Between runs, though, `set image` and `reset_atoms image` change them while the atoms
 * stay where they are, and a bias would see its atoms jump by a box length. So each row has a
 * correction that cancels such changes. Only atoms that were gathered at the evaluation before, as
 * all biased atoms are, can be corrected. */
#include "job.h"

#include <string.h>

/* An atom whose unwrapped position can be kept to within this has not been moved by the script. */
static const double UNMOVED_ANGSTROM = 0.01;

void tug_lammps_take_cell(tug_lammps_job *job, const double vectors[9]) {
  tug_cell cell;
  if (!tug_cell_make(vectors, &cell))
    cell = (tug_cell){0};
  job->cells = tug_cell_compare(&job->cells.after, &cell);
  if (!job->cells.flipped || !job->corrected)
    return;
  for (int32_t id = 0; id < job->options.atom_count; id++) {
    int *n = job->rows[id].correction;
    const double earlier[3] = {n[0], n[1], n[2]};
    for (int k = 0; k < 3; k++)
      n[k] = (int)tug_dot(job->cells.basis[k], earlier);
  }
}

static void unwrap(const tug_cell *cell, const double position[3], const int n[3], double x[3]) {
  for (int c = 0; c < 3; c++)
    x[c] = position[c] + n[0] * cell->vector[0][c] + n[1] * cell->vector[1][c] +
           n[2] * cell->vector[2][c];
}

static bool is_unmoved(const tug_cell *cell, const double then[3], const double now[3]) {
  double d[3] = {now[0] - then[0], now[1] - then[1], now[2] - then[2]}, n[3];
  tug_cell_images(cell, d, n);
  unwrap(cell, d, (int[]){-(int)n[0], -(int)n[1], -(int)n[2]}, d);
  return tug_dot(d, d) < UNMOVED_ANGSTROM * UNMOVED_ANGSTROM;
}

void tug_lammps_take_atom(tug_lammps_job *job, tug_lammps_row *row, const double position[3],
                          int packed_flags) {
  int flags[3];
  lammps_decode_image_flags(packed_flags, flags);
  if (job->between_runs && row->evaluation + 1 == job->evaluation &&
      is_unmoved(&job->cells.after, row->position, position)) {
    tug_images_track(&job->cells, row->position, position, row->image);
    for (int k = 0; k < 3; k++) {
      row->correction[k] = row->image[k] - flags[k];
      job->corrected |= row->correction[k] != 0;
    }
  }
  for (int k = 0; k < 3; k++)
    row->image[k] = flags[k] + row->correction[k];
  memcpy(row->position, position, sizeof row->position);
  row->evaluation = job->evaluation;
}

int64_t tug_lammps_split_bond(const tug_lammps_job *job) {
  const tug_cell *cell = &job->cells.after;
  for (int64_t bond = 0; bond < job->bond_count; bond++) {
    double ends[2][3];
    for (int end = 0; end < 2; end++) {
      const tug_lammps_row *row = &job->rows[job->bonds[2 * bond + end]];
      unwrap(cell, row->position, row->image, ends[end]);
    }
    for (int c = 0; c < 3; c++)
      if (job->periodic[c] && !(2 * fabs(ends[0][c] - ends[1][c]) < cell->vector[c][c]))
        return bond;
  }
  return -1;
}
