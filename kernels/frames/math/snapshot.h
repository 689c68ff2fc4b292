/* What one slot of a domain gives to a frame. */
#ifndef TUG_KERNELS_FRAMES_MATH_SNAPSHOT_H
#define TUG_KERNELS_FRAMES_MATH_SNAPSHOT_H

#include "kernels/common/atoms.h"

enum { TUG_SNAPSHOT_SPANS = 8 };

typedef struct tug_snapshot_job {
  tug_atoms atoms;
  tug_array ids, force_arrays[3];
  int32_t slot_count, atom_count;
  /* The atoms to take: those with first[i] <= id < end[i] for some i. */
  int32_t span_count, first[TUG_SNAPSHOT_SPANS], end[TUG_SNAPSHOT_SPANS];
  double cell[9];
  float *positions, *velocities, *forces; /* planar, by id; the last two may be NULL */
  uint32_t *ready;                        /* set to `sequence` once the frame is visible to all */
  unsigned *tickets;                      /* zeroed scratch in the domain's space */
  uint32_t sequence;
  bool on_host; /* the frame is in host memory */
} tug_snapshot_job;

TUG_INLINE bool tug_snapshot_holds(const tug_snapshot_job *job, int32_t id) {
  for (int32_t i = 0; i < job->span_count; i++)
    if (id >= job->first[i] && id < job->end[i])
      return true;
  return false;
}

TUG_INLINE void tug_snapshot_put(float *frame, int32_t atom_count, int32_t id,
                                 const double value[3]) {
  for (int c = 0; c < 3; c++)
    frame[id + (ptrdiff_t)c * atom_count] = (float)value[c];
}

TUG_INLINE void tug_snapshot_slot(const tug_snapshot_job *job, int32_t slot) {
  int32_t id = tug_atoms_id(&job->ids, slot, job->atom_count);
  if (!tug_snapshot_holds(job, id))
    return;
  double value[3], n[3];
  tug_atoms_position(&job->atoms, slot, job->cell, value, n);
  tug_snapshot_put(job->positions, job->atom_count, id, value);
  if (job->velocities) {
    tug_atoms_read(&job->atoms.arrays[TUG_VELOCITIES], slot, 3, value);
    tug_snapshot_put(job->velocities, job->atom_count, id, value);
  }
  if (job->forces) {
    tug_total_force(&job->atoms, job->force_arrays, slot, value);
    tug_snapshot_put(job->forces, job->atom_count, id, value);
  }
}

#endif
