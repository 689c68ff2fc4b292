/* The frames of one or more trajectory files, as one series, and a choice among them.
 *
 * Files that start at different times are the segments of one run. They are taken in the order of
 * their starts, and where two overlap the later one wins, since the earlier one's run was abandoned
 * there. Files that have no times or steps, or that start together, just follow each other. */
#ifndef TUG_MOLECULE_FORMATS_SEQUENCE_H
#define TUG_MOLECULE_FORMATS_SEQUENCE_H

#include "hook/molecule/formats/trajectory.h"
#include "hook/molecule/model/structure.h"

typedef struct tug_frame_choice {
  const char *const *paths;
  int path_count;
  int64_t first,
      last;          /* among the joined frames, both included; `last` is -1 for the last of all */
  double begin, end; /* in ps, both included; may be infinite */
  int64_t every;     /* of the frames in those ranges, from the first */
  double dt;         /* if not 0, each frame's time is its step times this */
} tug_frame_choice;

/* Every frame of these files. */
static inline tug_frame_choice tug_all_frames(const char *const *paths, int path_count) {
  return (tug_frame_choice){paths, path_count, 0, -1, -HUGE_VAL, HUGE_VAL, 1, 0};
}

typedef struct tug_sequence_place {
  tug_frame_place in_file;
  int file;
  bool chosen; /* if not, it is in the ranges, and `every` passes over it */
} tug_sequence_place;

typedef struct tug_sequence_info {
  tug_trajectory_info chosen; /* as if the chosen frames were one file */
  int64_t first_number;       /* of the first chosen frame, among the joined ones */
  int64_t frames_in_range;    /* up to the last chosen one */
  int64_t common_stride;      /* the greatest that divides every gap between chosen steps */
  bool ascends;               /* whether each chosen step is larger than the one before */
} tug_sequence_info;

typedef struct tug_sequence tug_sequence;

/* The choice's paths are borrowed. It fails if no frame is chosen. */
tug_status tug_sequence_open(const tug_frame_choice *choice, tug_sequence **sequence,
                             tug_sequence_info *info, tug_error *error);
void tug_sequence_close(tug_sequence *self);

/* Gives a structure the positions and cell of the first chosen frame, which selections and derived
 * bonds go by. If that frame has no cell, the structure's own serves every frame that has none.
 * `name` is the structure's, for messages. */
tug_status tug_sequence_meet(tug_sequence *self, tug_structure *structure, const char *name,
                             tug_error *error);

/* Finds the next frame that is chosen or, with `between`, in range. There must be one. */
tug_status tug_sequence_next(tug_sequence *self, bool between, tug_sequence_place *place,
                             tug_error *error);

/* As tug_trajectory_load. */
tug_status tug_sequence_load(const tug_sequence *self, const tug_sequence_place *place,
                             tug_frame *frame, tug_error *error);

/* Puts the file's name and the frame's number before the message of a failure. */
tug_status tug_sequence_blame(const tug_sequence *self, const tug_sequence_place *place,
                              tug_status status, tug_error *error);
const struct tug_format *tug_sequence_format(const tug_sequence *self,
                                             const tug_sequence_place *place);
const char *tug_sequence_path(const tug_sequence *self, const tug_sequence_place *place);

#endif
