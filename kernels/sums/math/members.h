/* What is done for each member of a list of sums: adding it in, and giving it its force. */
#ifndef TUG_KERNELS_SUMS_MATH_MEMBERS_H
#define TUG_KERNELS_SUMS_MATH_MEMBERS_H

#include "kernels/common/atoms.h"
#include "kernels/sums/list.h"

/* One part of a sum. Its thread t takes the members from begin + t up to `end`, a stride apart. For
 * pairs those are the columns, and each meets the part's rows. */
typedef struct tug_sum_part {
  int32_t kind, sum, pushes, first_partial;
  int32_t begin, end, stride;
  int32_t within, row_begin, row_end;
} tug_sum_part;

/* What the summing leaves for a member's force, so that no position is read twice: y for moments,
 * the force of a unit spring, or the gradient of a sum of pairs, which is cleared as it is used. */
typedef union tug_member_vector {
  double real[3];
  uint64_t fixed_point[3];
} tug_member_vector;

/* One member's share of an atom's force. An atom's shares are chained in the order of the sums, so
 * that one thread adds them up, the same way every time. The first of each chain come first. */
typedef struct tug_share {
  int32_t entry, member, kind, first_factor, next; /* -1 ends the chain */
  double weight;
} tug_share;

typedef struct tug_sum_tables {
  tug_sum *sums;
  tug_sum_member *members;
  tug_sum_part *parts;
  tug_share *shares;
  int32_t *slots; /* of each member; -1 if the domain does not hold it */
  tug_member_vector *vectors;
} tug_sum_tables;

typedef struct tug_sums_job {
  tug_sum_tables tables;
  tug_partial *partials; /* in memory that the host can read */
  uint32_t *begun;       /* NULL, or set to `sequence` once the stream has got this far */
  uint32_t sequence;
  bool pushes; /* false if no forces will follow */
  double step;
  double rounding_reach2; /* a pair within the root of this is in its nearest image by rounding */
  tug_atoms atoms;
  tug_lattice lattice;
} tug_sums_job;

enum { TUG_CARRIED_FACTORS = 64 };

typedef struct tug_forces_job {
  tug_sum_tables tables;
  int32_t atom_count, factor_count;
  bool by_entry;    /* `forces` is in the roster's order, and not in slots */
  tug_array forces; /* absent to leave the forces alone */
  tug_array fixed;
  /* Nothing is done unless the word equals `apply`. It is NULL if the host has seen that it does.
   */
  const uint32_t *verdict;
  uint32_t apply;
  const double *factors; /* in memory that the host can write; NULL if they are carried */
  double carried[TUG_CARRIED_FACTORS];
} tug_forces_job;

typedef struct tug_place_job {
  tug_sum_tables tables;
  const int32_t *slots; /* by roster entry; NULL if the atoms are in the roster's order */
} tug_place_job;

TUG_INLINE void tug_place_member(const tug_place_job *job, int32_t m) {
  int32_t entry = job->tables.members[m].entry;
  job->tables.slots[m] = job->slots ? job->slots[entry] : entry;
}

/* For any kind but pairs. It gives the member's vector. */
TUG_ALWAYS_INLINE void tug_sum_add_member(const tug_sums_job *job, int32_t kind,
                                          const tug_springs *springs, const tug_sum_member *member,
                                          const double x[3], bool fixed, double vector[3],
                                          double *sums) {
  sums[TUG_ATOMS_HELD] += 1;
  if (kind == TUG_CENTER_SUM) {
    tug_center_add(member->weight, x, fixed, sums);
  } else if (kind == TUG_SPRINGS_SUM) {
    tug_springs_add(springs, &job->lattice.cell, job->step, member->reference, x, fixed, vector,
                    sums);
  } else {
    double n[3];
    for (int c = 0; c < 3; c++) {
      vector[c] = x[c];
      n[c] = member->images[c];
    }
    tug_images_add(&job->lattice.cell, n, vector);
    tug_moments_add(member->weight, vector, member->reference, sums);
  }
}

TUG_INLINE tug_pair_atom tug_pair_atom_of(const tug_sums_job *job, int32_t m) {
  tug_pair_atom atom = {{0, 0, 0}, job->tables.slots[m], m};
  double n[3];
  if (atom.slot >= 0)
    tug_atoms_position(&job->atoms, atom.slot, (const double *)job->lattice.cell.vector, atom.x, n);
  return atom;
}

TUG_INLINE void tug_share_add(const tug_sum_tables *tables, const tug_share *share,
                              const double *all_factors, double force[3]) {
  const double *factors = &all_factors[share->first_factor];
  if (share->kind == TUG_CENTER_SUM) {
    for (int c = 0; c < 3; c++)
      force[c] += share->weight * factors[c];
    return;
  }
  tug_member_vector *kept = &tables->vectors[share->member], vector = *kept;
  const double *reference = tables->members[share->member].reference;
  for (int c = 0; c < 3; c++)
    if (share->kind == TUG_MOMENTS_SUM) {
      force[c] += tug_moments_force(factors, share->weight, vector.real, reference, c);
    } else if (share->kind == TUG_SPRINGS_SUM) {
      force[c] += factors[0] * vector.real[c];
    } else if (vector.fixed_point[c]) {
      force[c] += factors[0] * ((double)(int64_t)vector.fixed_point[c] * TUG_FIXED_POINT_UNIT);
      kept->fixed_point[c] = 0;
    }
}

/* `share` is the first of an atom's chain, and `slot` is where that atom is. */
TUG_INLINE void tug_push_atom(const tug_forces_job *job, tug_share share, int32_t slot,
                              const double *factors) {
  double force[3] = {0, 0, 0}, fixed;
  if (slot < 0)
    return;
  for (bool last = false; !last;) {
    /* The next share is on its way to a GPU's thread while this one's vector is. */
    const tug_share now = share;
    last = now.next < 0;
    if (!last)
      share = job->tables.shares[now.next];
    tug_share_add(&job->tables, &now, factors, force);
  }
  tug_atoms_read(&job->fixed, slot, 1, &fixed);
  if (job->forces.axis[0] && fixed == 0 && tug_images_any(force) &&
      isfinite(force[0] + force[1] + force[2]))
    tug_atoms_add(&job->forces, job->by_entry ? share.entry : slot, force);
}

#endif
