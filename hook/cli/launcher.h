/* What mpirun, srun or a Slurm array tells a process of its place among the others. */
#ifndef TUG_CLI_LAUNCHER_H
#define TUG_CLI_LAUNCHER_H

#include <mdtug/base.h>

/* The replicas that one `mdtug run` is to run: first, first + stride, and so on, `count` in all. */
typedef struct tug_share {
  int first, stride, count;
  int local_rank; /* among the launcher's processes on this machine */
} tug_share;

/* With no launcher, the share is all `total` replicas. */
tug_status tug_launcher_share(int total, tug_share *share, tug_error *error);

/* Takes the launcher's ranks out of the environment. An engine that is built with MPI would
 * otherwise join the other replicas' engines as one simulation. */
void tug_launcher_hide(void);

#endif
