#include "hook/molecule/fit/fit.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/molecule/model/superpose.h"
#include "kernels/common/cell.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* From one phosphorus of a nucleic acid to the next, with a margin. Alpha carbons are nearer. */
static const double NEIGHBOURS_ANGSTROM = 8;

/* Even a protein that changes its shape stays nearer than this to its reference. */
static const double FAR_RMSD_ANGSTROM = 15;

tug_status tug_fit_create(tug_fit *fit, int32_t *ids, int32_t count, const tug_structure *structure,
                          tug_error *error) {
  fit->ids = ids;
  fit->count = count;
  fit->follows = calloc((size_t)count, sizeof *fit->follows);
  fit->reference = calloc((size_t)count, sizeof *fit->reference);
  if (!fit->follows || !fit->reference)
    return TUG_NO_MEMORY(error);
  bool bonded = (structure->has | structure->derived) & TUG_HAS_BONDS;
  for (int32_t j = 1; j < count; j++) {
    const tug_atom *a = &structure->atoms[ids[j - 1]], *b = &structure->atoms[ids[j]];
    fit->follows[j] = bonded ? structure->fragment[ids[j - 1]] == structure->fragment[ids[j]]
                             : structure->has & TUG_HAS_NAMES && !strcmp(a->chain, b->chain) &&
                                   !strcmp(a->segname, b->segname);
  }
  return TUG_OK;
}

void tug_fit_destroy(tug_fit *fit) {
  free(fit->ids);
  free(fit->follows);
  free(fit->reference);
}

static inline void load(const tug_frame *frame, const float *planar, size_t id, double x[3]) {
  for (size_t c = 0; c < 3; c++)
    x[c] = planar[id + c * (size_t)frame->atom_count];
}

void tug_fit_adopt(tug_fit *fit, const tug_frame *frame, const int32_t *ids) {
  for (int32_t j = 0; j < fit->count; j++)
    load(frame, frame->xyz, (size_t)(ids ? ids[j] : j), fit->reference[j]);
  fit->has_reference = true;
}

bool tug_fit_is_split(const tug_fit *fit, const tug_frame *frame, const int32_t *ids) {
  const double reach2 = NEIGHBOURS_ANGSTROM * NEIGHBOURS_ANGSTROM;
  tug_cell cell;
  if (!tug_cell_make(frame->cell, &cell))
    return false;
  double before[3] = {0}, x[3], d[3], n[3];
  for (int32_t j = 0; j < fit->count; j++) {
    load(frame, frame->xyz, (size_t)(ids ? ids[j] : j), x);
    for (int c = 0; c < 3; c++) {
      d[c] = x[c] - before[c];
      before[c] = x[c];
    }
    double apart2 = tug_dot(d, d);
    if (!fit->follows[j] || !(apart2 > reach2))
      continue;
    tug_cell_images(&cell, d, n);
    tug_cell_shift(frame->cell, (double[3]){-n[0], -n[1], -n[2]}, d);
    if (tug_dot(d, d) < fmin(reach2, apart2 / 4))
      return true;
  }
  return false;
}

typedef struct motion {
  double from[3], to[3]; /* the centres of the frame's atoms and of the reference */
  tug_superposition turn;
  double spread, rmsd;
} motion;

static motion find_motion(const tug_fit *fit, const tug_frame *frame) {
  motion m = {0};
  double x[3], correlation[9] = {0};
  for (int32_t j = 0; j < fit->count; j++) {
    load(frame, frame->xyz, (size_t)fit->ids[j], x);
    for (int c = 0; c < 3; c++) {
      m.from[c] += x[c];
      m.to[c] += fit->reference[j][c];
    }
  }
  for (int c = 0; c < 3; c++) {
    m.from[c] /= fit->count;
    m.to[c] /= fit->count;
  }
  for (int32_t j = 0; j < fit->count; j++) {
    double y[3];
    load(frame, frame->xyz, (size_t)fit->ids[j], x);
    for (int c = 0; c < 3; c++) {
      x[c] -= m.from[c];
      y[c] = fit->reference[j][c] - m.to[c];
    }
    for (int i = 0; i < 9; i++)
      correlation[i] += y[i / 3] * x[i % 3];
    m.spread += tug_dot(x, x) + tug_dot(y, y);
  }
  m.turn = tug_superpose(correlation);
  double left = m.spread;
  for (int i = 0; i < 9; i++)
    left -= 2 * m.turn.rotation[i / 3][i % 3] * correlation[i];
  m.rmsd = sqrt(fmax(left, 0) / fit->count);
  return m;
}

static void turn(const tug_subset *moved, const tug_frame *frame, const motion *m,
                 const double from[3], const double to[3], float *planar) {
  for (int32_t j = 0; planar && j < moved->count; j++) {
    size_t id = (size_t)tug_subset_id(moved, j);
    double x[3];
    load(frame, planar, id, x);
    for (int c = 0; c < 3; c++)
      x[c] -= from[c];
    for (size_t c = 0; c < 3; c++)
      planar[id + c * (size_t)frame->atom_count] = (float)(tug_dot(m->turn.rotation[c], x) + to[c]);
  }
}

static void warn(tug_fit *fit, const tug_frame *frame, const motion *m) {
  if (!fit->warned_split && tug_fit_is_split(fit, frame, fit->ids) &&
      !atomic_exchange(&fit->warned_split, true))
    tug_note("warning: the fit's atoms are split over the boundary at step %" PRId64
             ", so the fit is wrong: join or wrap them by fragment in the same pass",
             frame->step);
  if (!fit->warned_split && m->rmsd > FAR_RMSD_ANGSTROM && !atomic_exchange(&fit->warned_far, true))
    tug_note("warning: the fit leaves an RMSD of %.0f A at step %" PRId64
             ": are its molecules in the same images, and its atoms in the same order, as in the "
             "reference?",
             m->rmsd, frame->step);
  if (fit->count > 1 && m->turn.margin < 1e-9 * m->spread &&
      !atomic_exchange(&fit->warned_line, true))
    tug_note("warning: the fit's atoms lie on a line, so the turn about it is arbitrary");
}

tug_status tug_fit_apply(tug_fit *fit, const tug_subset *moved, tug_frame *frame,
                         tug_error *error) {
  static const double origin[3] = {0};
  motion m = find_motion(fit, frame);
  if (!isfinite(m.spread))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the positions of the fit's atoms are not finite");
  warn(fit, frame, &m);
  turn(moved, frame, &m, m.from, m.to, frame->xyz);
  turn(moved, frame, &m, origin, origin, frame->velocities);
  turn(moved, frame, &m, origin, origin, frame->forces);
  return TUG_OK;
}
