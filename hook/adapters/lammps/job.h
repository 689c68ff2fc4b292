/* The LAMMPS plugin's state. It uses only LAMMPS's C library, through a `fix external`.
 *
 * Rank 0 of the partition has the hook. Its one domain is a table by id, in which only the rows
 * that an evaluation reads are filled, so LAMMPS's sorting and migration never reach the hook.
 * An id is the rank of an atom's tag among all tags. All ranks call every function here together,
 * unless its comment says otherwise. */
#ifndef TUG_LAMMPS_JOB_H
#define TUG_LAMMPS_JOB_H

#include "kernels/common/images.h"

#include <mdtug/hook.h>

#include <library.h>
#include <mpi.h>
#include <stdbool.h>

#define TUG_LAMMPS_FIX "mdtug"

typedef struct tug_lammps_buffer {
  void *data;
  size_t bytes;
} tug_lammps_buffer;

typedef struct tug_lammps_row {
  double position[3], velocity[3], force[3], bias[3];
  int image[3];        /* LAMMPS's image flags plus `correction` */
  int correction[3];   /* undoes the script's changes to the flags; see images.c */
  uint64_t evaluation; /* that filled the row */
} tug_lammps_row;

/* A listed atom that this rank holds. */
typedef struct tug_lammps_place {
  int entry, slot;
} tug_lammps_place;

typedef struct tug_lammps_job {
  void *lammps;
  MPI_Comm world;
  int rank, ranks;
  char *name;
  tug_hook_options options;
  /* Into LAMMPS. These stay put for as long as the fix exists. */
  const int64_t *atom_count, *time_step;
  const double *dt, *time, *low, *high, *xy, *xz, *yz;
  const int *periodic;

  bool started, minimizing;
  bool between_runs;   /* the script may have run commands since the last evaluation */
  int64_t step;        /* that the hook was last given */
  uint64_t evaluation; /* counts them, from 1 */
  uint64_t generation;
  int listed_count, held_count;
  tug_lammps_buffer listed; /* int: the tags that the sidecar wants, ascending */
  tug_lammps_buffer held;   /* tug_lammps_place */
  tug_lammps_buffer ranges; /* int: the first and the last tag of each range that a frame holds */
  tug_lammps_buffer records, reply;

  /* On rank 0. */
  tug_hook *hook;
  int *tags; /* by id */
  tug_lammps_row *rows;
  int *counts; /* for gathering: each rank's count, then each rank's offset */
  int *bonds;  /* pairs of ids */
  int64_t bond_count;
  bool whole_in_doubt; /* TUG_WHOLE_MOLECULES was claimed, and the script has run commands since */
  bool corrected;      /* some row has a correction */
  tug_cell_change cells;    /* from the last evaluation to this one */
  bool steered, integrated; /* a run has had a bias; a run has taken a step */
  int64_t last_run_step;
  tug_error error;
} tug_lammps_job;

/* ranks.c */
_Noreturn void tug_lammps_fail(tug_lammps_job *job, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Fails with rank 0's job->error, unless the status, which all ranks know, is TUG_OK. */
void tug_lammps_check(tug_lammps_job *job, tug_status status);
/* From rank 0 to the rest. */
void tug_lammps_broadcast(const tug_lammps_job *job, void *data, size_t bytes);
/* Appends the other ranks' job->records, `count` of `width` doubles, to rank 0's, and gives that
 * rank the total count. */
int tug_lammps_gather(tug_lammps_job *job, int count, int width);
/* Any one rank may call these three. The last two abort the job if there is no memory. */
void tug_lammps_warn(const tug_lammps_job *job, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void *tug_lammps_allocate(const tug_lammps_job *job, size_t count, size_t size);
void *tug_lammps_reserve(const tug_lammps_job *job, tug_lammps_buffer *buffer, size_t bytes);

/* topology.c. Takes the topology, and creates the hook. */
void tug_lammps_start(tug_lammps_job *job);
/* For any one rank. The place of a tag among ascending ones, or -1. */
int tug_lammps_find(const int *tags, int count, int tag);
/* For any one rank. */
void tug_lammps_cell(const tug_lammps_job *job, double cell[9]);

/* images.c, for rank 0. At each evaluation, the cell comes before the atoms. */
void tug_lammps_take_cell(tug_lammps_job *job, const double vectors[9]);
void tug_lammps_take_atom(tug_lammps_job *job, tug_lammps_row *row, const double position[3],
                          int packed_flags);
/* The first bond that spans half the box or more, or -1. Every row must be filled. */
int64_t tug_lammps_split_bond(const tug_lammps_job *job);

/* exchange.c. One force evaluation, of a rank's `count` atoms. */
void tug_lammps_evaluate(tug_lammps_job *job, int64_t number, int count, const int *tags,
                         double **positions);

#endif
