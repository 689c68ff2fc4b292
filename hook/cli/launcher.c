#include "hook/cli/launcher.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/base/text.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* MPI's come first: within a Slurm job, mpirun starts its daemons by srun, so that Slurm's rank is
 * a daemon's. A batch script has SLURM_PROCID=0 and SLURM_NTASKS too, but it is no step. */
static const struct launcher {
  const char *rank, *size, *local_rank;
  const char *unless; /* `srun --pty` starts a shell for a user, and not one task of many */
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", NULL},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "SLURM_PTY_PORT"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_PTY_PORT"},
    {0}};

/* Leaves `value` alone if the variable is not set. */
static tug_status read_variable(const char *name, int *value, tug_error *error) {
  const char *text = getenv(name);
  int64_t number = *value;
  if (text && (tug_parse_integer(text, &number, NULL) != TUG_OK || number < 0 || number > INT_MAX))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is '%.40s', which is no whole number from 0 up",
                    name, text);
  *value = (int)number;
  return TUG_OK;
}

static tug_status share_of_rank(int total, tug_share *share, tug_error *error) {
  const struct launcher *found = launchers;
  while (found->rank &&
         (!getenv(found->rank) || !getenv(found->size) || (found->unless && getenv(found->unless))))
    found++;
  if (!found->rank)
    return TUG_OK;
  TUG_TRY(read_variable(found->rank, &share->first, error));
  TUG_TRY(read_variable(found->size, &share->stride, error));
  TUG_TRY(read_variable(getenv(found->local_rank) ? found->local_rank : "SLURM_LOCALID",
                        &share->local_rank, error));
  if (share->first >= share->stride)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is %d, but %s is only %d", found->rank,
                    share->first, found->size, share->stride);
  if (share->stride > total)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%d ranks were started (%s) for %d replicas; start at most one for each, and "
                    "put an engine's own mpirun after '--'",
                    share->stride, found->size, total);
  share->count = (total - share->first - 1) / share->stride + 1;
  if (share->stride > 1)
    tug_note("rank %d of %d (%s) runs %d of the %d replicas", share->first, share->stride,
             found->rank, share->count, total);
  return TUG_OK;
}

/* A task's id is the replica's number even if the array starts at 1, since --array=1,4 may be meant
 * to run just those two again. An array that is off by one is refused by all of its tasks. */
static tug_status share_of_task(int total, tug_share *share, tug_error *error) {
  if (share->stride > 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "this is both a task of a Slurm array and one of %d ranks; --replica says "
                    "which replica it is",
                    share->stride);
  int last = 0, tasks = total;
  TUG_TRY(read_variable("SLURM_ARRAY_TASK_ID", &share->first, error));
  TUG_TRY(read_variable("SLURM_ARRAY_TASK_MAX", &last, error));
  TUG_TRY(read_variable("SLURM_ARRAY_TASK_COUNT", &tasks, error));
  if (share->first >= total || last >= total)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the Slurm array goes up to task %d, but replicas count from 0: submit it with "
                    "--array=0-%d",
                    last > share->first ? last : share->first, total - 1);
  if (tasks < total)
    tug_note("the Slurm array runs only %d of the %d replicas", tasks, total);
  share->count = 1;
  return TUG_OK;
}

tug_status tug_launcher_share(int total, tug_share *share, tug_error *error) {
  *share = (tug_share){.stride = 1, .count = total};
  TUG_TRY(share_of_rank(total, share, error));
  return getenv("SLURM_ARRAY_TASK_ID") ? share_of_task(total, share, error) : TUG_OK;
}

static bool starts_with_any(const char *text, const char *const *starts) {
  while (*starts && strncmp(text, *starts, strlen(*starts)) != 0)
    starts++;
  return *starts;
}

/* The MCA variables are the user's own settings, and stay. */
void tug_launcher_hide(void) {
  static const char *const hidden[] = {"OMPI_COMM_WORLD_", "OMPI_UNIVERSE_SIZE=", "PMI_", "PMIX_",
                                       NULL};
  static const char *const kept[] = {"PMIX_MCA_", "PMIX_INSTALL_PREFIX=", NULL};
  char **to = environ;
  for (char **from = environ; *from; from++)
    if (!starts_with_any(*from, hidden) || starts_with_any(*from, kept))
      *to++ = *from;
  *to = NULL;
}
