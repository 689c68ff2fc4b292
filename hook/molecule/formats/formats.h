/* The table of file formats, with each one's readers and writers. A reader's errors leave out the
 * path, which its caller puts in front. */
#ifndef TUG_MOLECULE_FORMATS_FORMATS_H
#define TUG_MOLECULE_FORMATS_FORMATS_H

#include "hook/molecule/formats/subset.h"
#include "hook/molecule/formats/trajectory.h"
#include "hook/molecule/model/builder.h"

typedef struct tug_frame_reader {
  /* `close` takes `*state` even if this fails. */
  tug_status (*open)(const char *path, void **state, tug_trajectory_info *info, tug_error *error);
  tug_status (*read)(void *state, int64_t frame, float *xyz, double cell[9], tug_error *error);
  void (*close)(void *state);
} tug_frame_reader;

typedef tug_status tug_structure_reader(const char *path, tug_builder *builder, tug_error *error);

typedef struct tug_format tug_format;

/* `path` and `structure` are borrowed until the writer is destroyed. A format with no `print` holds
 * no labels, and reads the structure only in `create`. */
typedef struct tug_trajectory_request {
  const tug_format *format;
  const char *path;
  tug_structure *structure;
  tug_trajectory_info info;
} tug_trajectory_request;

/* Writes a file that appears, or replaces an old one, only at `finish`. Errors name the path. */
typedef struct tug_frame_writer {
  /* `destroy` takes `*state`, if it was set, even if this fails. */
  tug_status (*create)(const tug_trajectory_request *request, void **state, tug_error *error);
  tug_status (*write)(void *state, const float *xyz, const double cell[9], tug_error *error);
  tug_status (*finish)(void *state, tug_error *error);
  void (*destroy)(void *state);
} tug_frame_writer;

/* What a format cannot do is NULL. */
struct tug_format {
  const char *name; /* also its suffix */
  tug_structure_reader *read_structure;
  const tug_frame_reader *reader;
  tug_printer *print;             /* a structure or one frame, as text */
  const tug_frame_writer *writer; /* a trajectory; tug_text_writer makes one from `print` */
};

/* The table. X(name) stands for the tug_name_format that the format's own file defines. */
#define TUG_FORMATS(X) X(psf) X(pdb) X(dcd) X(gro) X(tpr) X(xtc) X(trr) X(xyz)

#define TUG_DECLARE_FORMAT(name) extern const tug_format tug_##name##_format;
TUG_FORMATS(TUG_DECLARE_FORMAT)

/* The writing halves of the formats whose reader and writer have a file each. */
extern tug_printer tug_psf_print, tug_pdb_print;
extern const tug_frame_writer tug_dcd_frame_writer, tug_text_writer;

/* Reads any format that holds a structure, and indexes the result. */
tug_status tug_structure_read(const char *path, tug_structure **structure, tug_error *error);

/* By suffix alone, in any letter case; NULL if it is none of ours. */
const tug_format *tug_format_named(const char *path);

/* By the first bytes where they tell, and otherwise by suffix. */
tug_status tug_format_of(const char *path, const tug_format **format, tug_error *error);

/* The format in which to write a trajectory: by suffix, and DCD if that names no writer. */
const tug_format *tug_format_for_output(const char *path);

/* Refuses a path that is open as an input, that has the suffix of another format which mdtug reads,
 * or that holds a file of another kind. The error leaves out the path. */
tug_status tug_format_check_output(const tug_format *format, const char *path, tug_error *error);

typedef enum tug_format_use { TUG_READ_STRUCTURE = 1, TUG_READ_FRAMES = 2 } tug_format_use;
typedef struct tug_format_names {
  char text[128];
} tug_format_names;

/* For messages, "PSF, PDB, GRO or TPR": the formats that serve any of `uses`. */
tug_format_names tug_formats_for(unsigned uses);

/* Whether this process has the file open as a trajectory, under any name. */
bool tug_trajectory_is_open(const char *path);

#endif
