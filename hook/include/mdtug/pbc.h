/* Periodic boundaries on the caller's own buffers: wrap, unwrap, join and recenter, in place.
 *
 *   create (once, from host arrays)    apply (each frame)    destroy
 *
 * Lengths are in any one unit of about atomic size, such as angstrom or nm. Atoms move only by
 * whole cell vectors, except under TUG_PBC_TOROIDAL and TUG_PBC_TO_ORIGIN. The CPU and CUDA give
 * the same bits. Structs that start with `size` can grow: zero them and set `size` to their sizeof.
 * Use a plan from one thread, and on one stream, at a time. Link with -lmdtug_kernels. */
#ifndef MDTUG_PBC_H
#define MDTUG_PBC_H

#include <mdtug/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tug_pbc tug_pbc;

/* All but TUG_PBC_CENTER first make each compound whole, and then move it as one. */
typedef enum tug_pbc_operation {
  TUG_PBC_WRAP = 0, /* brings each compound's centre of mass into the cell around the centre */
  TUG_PBC_UNWRAP,   /* undoes each compound's jumps since the frame before */
  TUG_PBC_JOIN,     /* leaves each compound's first selected atom where it is */
  TUG_PBC_RECENTER, /* wraps, around a centre selection that is unwrapped from frame to frame */
  TUG_PBC_CENTER    /* moves nothing: only finds the centre of mass of the centre selection */
} tug_pbc_operation;

typedef enum tug_pbc_shape {
  TUG_PBC_PARALLELEPIPED = 0,
  TUG_PBC_BRICK,  /* rectangular, with one edge along a and one face in the plane of a and b */
  TUG_PBC_COMPACT /* the image nearest to the centre */
} tug_pbc_shape;

typedef enum tug_pbc_scheme {
  TUG_PBC_LATTICE = 0, /* counts whole cell vectors, and so keeps distances */
  TUG_PBC_TOROIDAL     /* adds up displacements: for diffusion at constant pressure */
} tug_pbc_scheme;

enum {
  TUG_PBC_FRAGMENTS = 1, /* the compounds are the bonded fragments; `compounds` must be NULL */
  TUG_PBC_TO_ORIGIN = 2  /* wrap and recenter then subtract the centre from every atom */
};

/* Arrays are in host memory, name atoms by id, and are not used after tug_pbc_create. */
typedef struct tug_pbc_options {
  size_t size;
  tug_space space; /* where the frames are; TUG_CUDA_DEVICE means the current device */
  tug_pbc_operation operation;
  tug_pbc_shape shape;   /* for wrap and recenter */
  tug_pbc_scheme scheme; /* for unwrap */
  uint32_t flags;
  int32_t threads;    /* the most CPU threads to use; 0 means OpenMP's default */
  int32_t atom_count; /* ids run from 0 to atom_count - 1; at most 2^29 */

  /* The atoms that may move; NULL means all. Bonds are followed through the others too, but only
   * these count towards a compound's centre of mass. */
  int32_t selection_count;
  const int32_t *selection;

  /* A number from 0 to atom_count - 1 for each atom: atoms with the same number form a compound.
   * NULL leaves each atom on its own. Where bonds do not connect a compound, an atom is taken to
   * be near the compound's atom before it. */
  const int32_t *compounds;
  const int32_t *bonds; /* 2 * bond_count ids */
  int64_t bond_count;
  const double *masses; /* NULL, or all zero in a compound, gives the geometric centre */

  /* The centre is the centre of mass of these atoms, or `center` if they are NULL. Their molecules
   * are taken whole, in the images that lie closest together, with the first one where it is. */
  const int32_t *center_selection;
  int32_t center_count;
  double center[3];
} tug_pbc_options;

/* One frame of atom_count slots. Everything it points to is in the plan's space. */
typedef struct tug_pbc_frame {
  size_t size;
  void *stream;        /* the cudaStream_t or CUstream that orders the work */
  double cell[9];      /* a, b, c; a zero vector marks an axis that is not periodic */
  tug_array positions; /* F32 or F64, with no scale. Atoms that are not finite stay so. */
  /* Optional integers n, with a scale of 1 or -1. They change so that x + scale * (n . cell) does
   * not. An atom whose count would overflow stays where it is. */
  tug_array images;
  tug_array ids;  /* optional scalar integers: the atom in each slot, each id once */
  double *center; /* optional: receives the three coordinates of the centre selection's centre */
} tug_pbc_frame;

/* Blocks, and allocates all that the plan will need. */
TUG_API tug_status tug_pbc_create(const tug_pbc_options *options, tug_pbc **plan, tug_error *error);

/* On a GPU, waits for queued work. */
TUG_API void tug_pbc_destroy(tug_pbc *plan);

/* Changes the frame in place. It allocates nothing, and on a GPU it only queues work. After
 * TUG_ERROR_INPUT the frame and the plan are unchanged. Unwrap and recenter need the frames in
 * order, of one type, and so close that nothing moves half a cell between two. */
TUG_API tug_status tug_pbc_apply(tug_pbc *plan, const tug_pbc_frame *frame, tug_error *error);

/* Makes the next frame the first, for unwrap and recenter. */
TUG_API void tug_pbc_restart(tug_pbc *plan);

#ifdef __cplusplus
}
#endif
#endif
