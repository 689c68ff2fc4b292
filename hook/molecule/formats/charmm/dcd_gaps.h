/* A DCD's header gives the steps of evenly spaced frames only. Where the spacing breaks, PATH.gaps
 * gives the step of the frame after the break. */
#ifndef TUG_MOLECULE_FORMATS_CHARMM_DCD_GAPS_H
#define TUG_MOLECULE_FORMATS_CHARMM_DCD_GAPS_H

#include "hook/molecule/formats/trajectory.h"

#include <limits.h>

/* The start of a series of evenly spaced frames. */
typedef struct tug_dcd_series {
  int64_t frame, step;
} tug_dcd_series;

typedef struct tug_dcd_gaps {
  char path[PATH_MAX];
  tug_dcd_series *after; /* both members ascend */
  size_t count, capacity;
} tug_dcd_gaps;

/* An empty list, for the DCD at `path`. */
void tug_dcd_gaps_start(tug_dcd_gaps *gaps, const char *path);
void tug_dcd_gaps_free(tug_dcd_gaps *gaps);

/* There need be no such file. `*surplus` says whether it goes on past the DCD's last frame. */
tug_status tug_dcd_gaps_read(tug_dcd_gaps *gaps, const tug_trajectory_info *dcd, bool *surplus,
                             tug_error *error);
tug_status tug_dcd_gaps_add(tug_dcd_gaps *gaps, tug_dcd_series series, tug_error *error);

/* Replaces the file, or removes it if the list is empty. */
tug_status tug_dcd_gaps_save(const tug_dcd_gaps *gaps, tug_error *error);

/* The series that a frame is in, and the frame's step. */
tug_dcd_series tug_dcd_gaps_series(const tug_dcd_gaps *gaps, const tug_trajectory_info *dcd,
                                   int64_t frame);
int64_t tug_dcd_gaps_step(const tug_dcd_gaps *gaps, const tug_trajectory_info *dcd, int64_t frame);

#endif
