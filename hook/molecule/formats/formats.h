/* The file formats. A reader's errors leave out the path, which its caller puts in front. */
#ifndef TUG_MOLECULE_FORMATS_FORMATS_H
#define TUG_MOLECULE_FORMATS_FORMATS_H

#include "hook/molecule/formats/trajectory.h"
#include "hook/molecule/model/builder.h"

typedef struct tug_frame_reader {
  /* `close` takes `*state` even if this fails. */
  tug_status (*open)(const char *path, void **state, tug_trajectory_info *info, tug_error *error);
  tug_status (*read)(void *state, int64_t frame, float *xyz, double cell[9], tug_error *error);
  void (*close)(void *state);
} tug_frame_reader;

typedef tug_status tug_structure_reader(const char *path, tug_builder *builder, tug_error *error);

typedef struct tug_format {
  const char *name;                     /* also its suffix */
  tug_structure_reader *read_structure; /* NULL if it holds none */
  const tug_frame_reader *frames;       /* NULL if it holds none */
} tug_format;

extern tug_structure_reader tug_psf_read, tug_pdb_read, tug_gro_read, tug_tpr_read;
extern const tug_frame_reader tug_dcd_frames, tug_pdb_frames, tug_gro_frames, tug_xtc_frames,
    tug_trr_frames;

/* By suffix alone, in any letter case; NULL if it is none of ours. */
const tug_format *tug_format_named(const char *path);

/* By the first bytes where they tell, and otherwise by suffix. */
tug_status tug_format_of(const char *path, const tug_format **format, tug_error *error);

/* Whether this process has the file open as a trajectory, under any name. */
bool tug_trajectory_is_open(const char *path);

#endif
