/* What the hook does to one domain, per entry.
 *
 * The roster is the sorted union of all clients' atom lists, padded with -1 to its capacity. The
 * mailbox, the bias and the total forces are planar buffers in roster order. Each domain fills or
 * uses the entries whose atoms it holds, so domains never wait for each other. */
#ifndef TUG_KERNELS_EXCHANGE_MATH_EXCHANGE_H
#define TUG_KERNELS_EXCHANGE_MATH_EXCHANGE_H

#include "kernels/common/atoms.h"

/* A domain's own copy of the roster, and where those atoms are. */
typedef struct tug_lookup {
  int32_t atom_count, capacity;
  int32_t *slot_of; /* by id; -1 for an atom of another domain */
  int32_t *ids, *slots;
  /* The entries that a gather, a scatter or the totals take, or NULL for all. */
  const int32_t *chosen;
  int32_t chosen_count;
} tug_lookup;

TUG_INLINE int32_t tug_lookup_count(const tug_lookup *lookup) {
  return lookup->chosen ? lookup->chosen_count : lookup->capacity;
}

TUG_INLINE int32_t tug_lookup_entry(const tug_lookup *lookup, int32_t i) {
  return lookup->chosen ? lookup->chosen[i] : i;
}

typedef struct tug_locate_job {
  tug_lookup lookup;
  tug_array ids;
  int32_t slot_count;
} tug_locate_job;

typedef struct tug_gather_job {
  tug_atoms atoms;
  tug_lookup lookup;
  double cell[9];
  double *positions, *velocities;
  int32_t *images, *fixed;
  uint32_t *stamps;  /* set to `sequence`, so that an atom which no domain holds shows */
  uint32_t *ready;   /* set to `sequence` once all the rest is visible to the host */
  unsigned *tickets; /* zeroed scratch in the domain's space */
  uint32_t sequence;
} tug_gather_job;

typedef struct tug_scatter_job {
  tug_array forces; /* absent to leave the forces alone */
  tug_lookup lookup;
  const double *bias;
  const int32_t *next_roster;
  /* The bias is added if the verdict equals either value. The second also takes the next roster. */
  const uint32_t *verdict;
  uint32_t apply, apply_and_relist;
  uint32_t decided; /* the verdict, if the host has seen it, as it has on a CPU; otherwise 0 */
} tug_scatter_job;

typedef struct tug_totals_job {
  tug_array forces[3];
  tug_atoms atoms;
  tug_lookup lookup;
  double *totals;
} tug_totals_job;

TUG_INLINE void tug_locate_slot(const tug_locate_job *job, int32_t slot) {
  int32_t id = tug_atoms_id(&job->ids, slot, job->lookup.atom_count);
  if (id >= 0)
    job->lookup.slot_of[id] = slot;
}

/* The id comes from the sidecar, so it is checked. */
TUG_INLINE void tug_lookup_enter(const tug_lookup *lookup, int32_t j, int32_t id) {
  lookup->ids[j] = id;
  lookup->slots[j] = id >= 0 && id < lookup->atom_count ? lookup->slot_of[id] : -1;
}

TUG_INLINE void tug_locate_entry(const tug_locate_job *job, int32_t j) {
  tug_lookup_enter(&job->lookup, j, job->lookup.ids[j]);
}

TUG_INLINE void tug_gather_entry(const tug_gather_job *job, int32_t i) {
  int32_t j = tug_lookup_entry(&job->lookup, i), slot = job->lookup.slots[j];
  if (slot < 0)
    return;
  tug_atoms_copy(&job->atoms, slot, job->cell, job->lookup.capacity, j, job->positions,
                 job->velocities, job->images);
  if (job->fixed)
    job->fixed[j] = tug_atoms_fixed(&job->atoms, slot);
  job->stamps[j] = job->sequence;
}

TUG_INLINE void tug_scatter_entry(const tug_scatter_job *job, int32_t j, int32_t slot,
                                  const double force[3], uint32_t verdict) {
  if (verdict != job->apply && verdict != job->apply_and_relist)
    return;
  if (slot >= 0 && job->forces.axis[0] && isfinite(force[0] + force[1] + force[2]))
    tug_atoms_add(&job->forces, slot, force);
  if (verdict == job->apply_and_relist)
    tug_lookup_enter(&job->lookup, j, job->next_roster[j]);
}

TUG_INLINE void tug_totals_entry(const tug_totals_job *job, int32_t i) {
  int32_t j = tug_lookup_entry(&job->lookup, i), slot = job->lookup.slots[j];
  if (slot < 0)
    return;
  double total[3];
  tug_total_force(&job->atoms, job->forces, slot, total);
  tug_planar_put(job->totals, job->lookup.capacity, j, total);
}

#endif
