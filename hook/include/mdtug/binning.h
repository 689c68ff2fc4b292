/* Sorts atoms into the bins of a grid, carries their data along, and puts it back.
 * Link with libmdtug_kernels.
 *
 * Per-atom and per-bin arrays are in the binner's space; the structs are on the host. On a GPU,
 * calls queue work on the binner's stream and return at once, and the device that was current at
 * creation must be current. One thread at a time may use a binner. */
#ifndef MDTUG_BINNING_H
#define MDTUG_BINNING_H

#include <mdtug/grid.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tug_binner tug_binner;

/* Coordinate c of atom i is at (char *)axis[c] + i * stride. Positions are never written. */
typedef struct tug_points {
  size_t size; /* sizeof(tug_points) */
  const void *axis[3];
  int32_t count;       /* ghosts included; at most 2^30 */
  int32_t ghost_count; /* the last so many atoms are ghosts */
  int32_t single;      /* nonzero for float, 0 for double */
  int32_t stride;      /* bytes; 0 means the size of one number */
} tug_points;

/* The binner's own arrays, valid until its next sort. Bin b holds the atoms order[start[b]] to
 * order[start[b + 1] - 1], in rising order, and so locals before ghosts. One more bin, with the
 * number `bin_count`, holds the atoms whose position is not finite. */
typedef struct tug_bins {
  const int32_t *order;  /* [count]: the atom at each sorted place */
  const int32_t *bin;    /* [count]: the bin at each sorted place */
  const int32_t *start;  /* [bin_count + 2] */
  const int32_t *locals; /* [bin_count + 1] */
  const int32_t *ghosts; /* [bin_count + 1] */
} tug_bins;

/* An array with one record of any size for each atom: a planar vector is three payloads. No `to`
 * may overlap another array of the same call. */
typedef struct tug_payload {
  const void *from;
  void *to;
  size_t bytes; /* of one record; at most 65536 */
} tug_payload;

/* `stream` is a cudaStream_t, and is ignored on the host. */
TUG_API tug_status tug_binner_create(tug_space space, void *stream, tug_binner **binner,
                                     tug_error *error);
TUG_API void tug_binner_destroy(tug_binner *binner);

/* Takes near-linear time in atoms and bins, however they are spread. It allocates, and may then
 * block, only when there are more atoms or bins than it has room for. `*bins` is the binner's. */
TUG_API tug_status tug_binner_sort(tug_binner *binner, const tug_grid *grid,
                                   const tug_points *points, const tug_bins **bins,
                                   tug_error *error);

/* Into the last sort's order: to[i] = from[order[i]]. */
TUG_API tug_status tug_binner_apply(tug_binner *binner, const tug_payload *payloads, int32_t count,
                                    tug_error *error);
/* Back again, bit for bit: to[order[i]] = from[i]. */
TUG_API tug_status tug_binner_reverse(tug_binner *binner, const tug_payload *payloads,
                                      int32_t count, tug_error *error);

/* Fails with TUG_ERROR_INPUT, once, if a sort that has finished met a position that is not finite.
 * The message and `*atom` (may be NULL) give the lowest such atom of the first such sort. It blocks
 * only when it fails; wait for the stream first to cover all queued sorts. */
TUG_API tug_status tug_binner_check(tug_binner *binner, int32_t *atom, tug_error *error);

#ifdef __cplusplus
}
#endif
#endif
