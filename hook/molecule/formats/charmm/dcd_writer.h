/* Writing DCD, whole or frame by frame. */
#ifndef TUG_MOLECULE_FORMATS_CHARMM_DCD_WRITER_H
#define TUG_MOLECULE_FORMATS_CHARMM_DCD_WRITER_H

#include "hook/molecule/formats/trajectory.h"

typedef struct tug_dcd_writer tug_dcd_writer;

typedef enum tug_dcd_mode {
  TUG_DCD_WHOLE,   /* the file appears, or replaces an old one, only at tug_dcd_finish */
  TUG_DCD_CONTINUE /* the file is valid after every frame; an existing one is continued */
} tug_dcd_mode;

/* To be continued, a file must have info's atom count and stride. Refuses a file that this process
 * has open as a trajectory, so open inputs first. */
tug_status tug_dcd_create(const char *path, tug_dcd_mode mode, const tug_trajectory_info *info,
                          tug_dcd_writer **writer, tug_error *error);

/* What the file holds now. */
tug_trajectory_info tug_dcd_info(const tug_dcd_writer *writer);

/* Sets the first step and the time step of a file that has no frame yet. */
void tug_dcd_set_origin(tug_dcd_writer *writer, int64_t first_step, double dt);

/* Appends a frame of planar floats. DCD implies a along x and b in the xy plane: a frame with any
 * other cell is rotated to match, with a note. */
tug_status tug_dcd_write(tug_dcd_writer *writer, const float *xyz, const double cell[9],
                         tug_error *error);

/* Whether mdtug wrote the file's header. */
bool tug_dcd_is_ours(const tug_dcd_writer *writer);

/* Whether the last frame has the very bytes that tug_dcd_write would add. */
tug_status tug_dcd_ends_with(tug_dcd_writer *writer, const float *xyz, const double cell[9],
                             bool *same, tug_error *error);

/* Writes the frames from `frame` on to the empty file `to`, as a DCD that starts at `step`. */
tug_status tug_dcd_copy_tail(const tug_dcd_writer *writer, int64_t frame, int64_t step, int to,
                             tug_error *error);
tug_status tug_dcd_shorten(tug_dcd_writer *writer, int64_t frame_count, tug_error *error);

tug_status tug_dcd_finish(tug_dcd_writer *writer, tug_error *error);

/* Removes an unfinished TUG_DCD_WHOLE file, and a new TUG_DCD_CONTINUE file with no frame. */
void tug_dcd_destroy(tug_dcd_writer *writer);

#endif
