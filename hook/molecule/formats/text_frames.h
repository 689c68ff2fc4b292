/* Frames of a text format. Each is found by reading on from the last, so memory does not grow with
 * their number. */
#ifndef TUG_MOLECULE_FORMATS_TEXT_FRAMES_H
#define TUG_MOLECULE_FORMATS_TEXT_FRAMES_H

#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/lines.h"

typedef struct tug_text_frame {
  float *xyz;     /* planar, or NULL to pass over the frame */
  int32_t room;   /* atoms in `xyz` */
  int64_t count;  /* atoms met: 0 after the last frame */
  bool torn;      /* the file ends inside the frame */
  double cell[9]; /* keeps the frame before's until the file gives another */
} tug_text_frame;

typedef tug_status tug_text_frame_reader(tug_lines *lines, tug_text_frame *frame, tug_error *error);

/* Counts an atom, and keeps its position if there is room. */
void tug_text_frame_add(tug_text_frame *frame, const double position[3]);

/* The parts of a tug_frame_reader. */
tug_status tug_text_frames_open(const char *path, tug_text_frame_reader *read_next, void **state,
                                tug_trajectory_info *info, tug_error *error);
tug_status tug_text_frames_read(void *state, int64_t frame, float *xyz, double cell[9],
                                tug_error *error);
void tug_text_frames_close(void *state);

#endif
