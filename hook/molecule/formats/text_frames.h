/* Frames of a text format. Each is found by reading on from the last, so memory does not grow with
 * their number, but for the steps and times. */
#ifndef TUG_MOLECULE_FORMATS_TEXT_FRAMES_H
#define TUG_MOLECULE_FORMATS_TEXT_FRAMES_H

#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/lines.h"

typedef struct tug_text_frame {
  float *xyz;        /* planar, or NULL to pass over the frame */
  int32_t room;      /* atoms in `xyz` */
  int64_t count;     /* atoms met: 0 after the last frame */
  bool torn;         /* the file ends inside the frame */
  double cell[9];    /* keeps the frame before's until the file gives another */
  float *velocities; /* planar, or NULL */
  bool has_velocities, has_step, has_time;
  int64_t step;
  double time;
  uint64_t identity; /* of its atoms, where a file names them; it must be the same in all frames */
  int decimals;
  tug_builder *builder; /* if set, the atoms are added to it, with what is known of them */
} tug_text_frame;

typedef tug_status tug_text_frame_reader(tug_lines *lines, tug_text_frame *frame, tug_error *error);

/* Counts an atom, and keeps its position if there is room. */
void tug_text_frame_add(tug_text_frame *frame, const double position[3]);

/* Takes the step and the time from a title that has them as "step= 5" and "t= 0.01" or "time=". */
void tug_text_frame_read_title(tug_text_frame *frame, const char *title);

/* The parts of a tug_frame_reader. */
tug_status tug_text_frames_open(const tug_input *input, tug_text_frame_reader *read_next,
                                void **state, tug_trajectory_info *info, tug_error *error);
tug_status tug_text_frames_locate(void *state, tug_frame_place *place, tug_error *error);
tug_status tug_text_frames_read(void *state, const tug_frame_place *place, tug_frame *frame,
                                tug_error *error);
void tug_text_frames_close(void *state);

/* A tug_structure_reader, for a format whose frames hold all that it has of the atoms. */
tug_status tug_text_first_frame(const tug_input *input, tug_text_frame_reader *read_next,
                                tug_builder *builder, tug_error *error);

/* Defines `frame_reader`, for the format whose frames `read_next` reads. */
#define TUG_TEXT_FRAME_READER(read_next)                                                           \
  static tug_status open_frames(const tug_input *input, void **state, tug_trajectory_info *info,   \
                                tug_error *error) {                                                \
    return tug_text_frames_open(input, read_next, state, info, error);                             \
  }                                                                                                \
  static const tug_frame_reader frame_reader = {open_frames, tug_text_frames_locate,               \
                                                tug_text_frames_read, tug_text_frames_close}

/* A reader of a structure from a text file's lines. */
typedef tug_status tug_text_structure_reader(tug_lines *lines, tug_builder *builder,
                                             tug_error *error);
tug_status tug_text_structure_read(const tug_input *input, tug_text_structure_reader *read_lines,
                                   tug_builder *builder, tug_error *error);

#endif
