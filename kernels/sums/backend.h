/* What the summer's back ends share. summer.c has checked the list that reaches them. */
#ifndef TUG_KERNELS_SUMS_BACKEND_H
#define TUG_KERNELS_SUMS_BACKEND_H

#include "hook/base/error.h"
#include "kernels/sums/summer.h"

#include <mdtug/binning.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A sum of pairs with a cutoff, whose columns are sorted into bins. */
typedef struct tug_binned_job {
  int32_t sum, first_member, member_count, first_partial, part_count;
  tug_pair_atom *atoms;  /* all its members, in order */
  tug_pair_atom *sorted; /* its columns, by bin */
  const int32_t *starts; /* of each bin among those */
  tug_grid grid;
} tug_binned_job;

typedef struct tug_summer_backend {
  double least_binned_pairs; /* with fewer, it is quicker to try them all */
  /* Also loads the kernels: loading one later would wait for a stream that is being held. */
  tug_status (*create)(tug_summer *summer, tug_error *error);
  tug_status (*allocate)(size_t bytes, void **memory, tug_error *error); /* not zeroed */
  void (*release)(void *memory);
  /* Copies the host's tables, and clears the members' vectors. */
  tug_status (*upload)(tug_summer *summer, void *stream, tug_error *error);
  tug_status (*place)(const tug_place_job *job, int32_t count, void *stream, tug_error *error);
  /* Works out `count` parts, from job->tables.parts on. */
  tug_status (*sum)(tug_summer *summer, const tug_sums_job *job, int32_t count, void *stream,
                    tug_error *error);
  tug_status (*list_atoms)(const tug_sums_job *job, const tug_binned_job *binned, void *stream,
                           tug_error *error);
  tug_status (*sum_binned)(const tug_sums_job *job, const tug_binned_job *binned, void *stream,
                           tug_error *error);
  tug_status (*push)(tug_summer *summer, const tug_forces_job *job, void *stream, tug_error *error);
} tug_summer_backend;

struct tug_summer {
  const tug_summer_backend *backend;
  tug_space space;
  tug_sum_counts counts;
  int32_t capacity;
  /* The first `table_bytes` of the two blocks are alike. On the CPU the blocks are one. */
  char *host_block, *block;
  size_t table_bytes;
  tug_sum_tables host, tables;
  int32_t *last_shares; /* by roster entry, while the shares are chained */
  /* The parts of the sums that are not binned come first, and share a launch. */
  int32_t direct_part_count, pushed_atom_count;
  bool can_overlap; /* the card can start a kernel as the one before it ends */
  bool settled;     /* the last work queued did not write the tables */
  tug_lattice lattice;
  double rounding_reach2;
  /* For pairs: room for each member twice. */
  tug_pair_atom *pair_atoms;
  tug_binner *binner;
  void *binner_stream;
};

extern const tug_summer_backend tug_summer_cpu, tug_summer_cuda;

/* tables.c. Checks the list in the host's tables, and makes their parts and shares. */
tug_status tug_sum_tables_make(tug_summer *summer, tug_error *error);

static inline bool tug_sum_is_binned(const tug_summer *summer, const tug_sum *sum) {
  /* Sorting a column costs as much as trying it with about this many rows. */
  const int32_t least_rows = 64;
  return sum->kind == TUG_PAIRS_SUM && isfinite(sum->switching.cutoff_squared) &&
         tug_sum_rows(sum) >= least_rows &&
         (double)tug_sum_rows(sum) * tug_sum_columns(sum) >= summer->backend->least_binned_pairs;
}

#ifdef __cplusplus
}
#endif
#endif
