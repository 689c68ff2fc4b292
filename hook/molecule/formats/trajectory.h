/* Reading a trajectory in any format. */
#ifndef TUG_MOLECULE_FORMATS_TRAJECTORY_H
#define TUG_MOLECULE_FORMATS_TRAJECTORY_H

#include "hook/molecule/formats/frame.h"

#include <mdtug/base.h>

typedef struct tug_trajectory_info {
  int32_t atom_count;
  int64_t frame_count;        /* whole frames; when writing, ignored */
  int64_t first_step, stride; /* evenly spaced, frame i is step first_step + i * stride */
  double dt;                  /* ps per step; 0 if unknown */
  /* Whether the file gives them. If not, steps count the frames, and times are 0. */
  bool has_steps, has_times;
  bool has_velocities, has_forces; /* in some frames */
  int decimals;                    /* of a nanometre, to which positions are rounded; or 0 */
  bool concurrent;                 /* several threads may load frames, while one locates them */
} tug_trajectory_info;

typedef struct tug_trajectory tug_trajectory;

/* A truncated last frame is named in a note and left out. */
tug_status tug_trajectory_open(const char *path, tug_trajectory **trajectory,
                               tug_trajectory_info *info, tug_error *error);
void tug_trajectory_close(tug_trajectory *trajectory);

const char *tug_trajectory_path(const tug_trajectory *trajectory);
int32_t tug_trajectory_atom_count(const tug_trajectory *trajectory);
const struct tug_format *tug_trajectory_format(const tug_trajectory *trajectory);

/* Going forwards is cheap. Going back may start again from the first frame. */
tug_status tug_trajectory_locate(tug_trajectory *trajectory, int64_t number, tug_frame_place *place,
                                 tug_error *error);

/* Fills the frame's arrays, and sets to NULL those that the file has nothing for. */
tug_status tug_trajectory_load(tug_trajectory *trajectory, const tug_frame_place *place,
                               tug_frame *frame, tug_error *error);

/* Both at once, for the positions and the cell. */
tug_status tug_trajectory_read(tug_trajectory *trajectory, int64_t number, float *xyz,
                               double cell[9], tug_error *error);

/* For a reader whose frames each state their step and time: sets the spacing from the first frame,
 * the second and the last. */
void tug_trajectory_set_spacing(tug_trajectory_info *info, const tug_frame_place *first,
                                const tug_frame_place *second, const tug_frame_place *last);

#endif
