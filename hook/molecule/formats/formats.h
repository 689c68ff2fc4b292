/* The table of file formats, with each one's readers and writers. A reader's errors leave out the
 * path, which its caller puts in front. */
#ifndef TUG_MOLECULE_FORMATS_FORMATS_H
#define TUG_MOLECULE_FORMATS_FORMATS_H

#include "hook/molecule/formats/input.h"
#include "hook/molecule/formats/subset.h"
#include "hook/molecule/formats/trajectory.h"
#include "hook/molecule/model/builder.h"

typedef struct tug_frame_reader {
  /* `input` outlives the state. `close` takes `*state` even if this fails. */
  tug_status (*open)(const tug_input *input, void **state, tug_trajectory_info *info,
                     tug_error *error);
  /* Amends a place that has the step and time of evenly spaced frames. It may be NULL. */
  tug_status (*locate)(void *state, tug_frame_place *place, tug_error *error);
  /* Fills the positions and the cell. If the file's info promises velocities or forces, it also
   * fills those that have room, and sets to NULL those that this frame lacks. */
  tug_status (*read)(void *state, const tug_frame_place *place, tug_frame *frame, tug_error *error);
  void (*close)(void *state);
} tug_frame_reader;

typedef tug_status tug_structure_reader(const tug_input *input, tug_builder *builder,
                                        tug_error *error);

/* The start of a file, with a zero after it. */
typedef struct tug_head {
  char text[8192];
  size_t length;
  const tug_input *input;
} tug_head;

enum {
  TUG_WRITES_LABELS = 1,
  TUG_WRITES_VELOCITIES = 2,
  TUG_WRITES_FORCES = 4,
  TUG_WRITES_ANY_CELL = 8 /* the others turn a frame to put a along x, and b in the xy plane */
};

/* What a format cannot do is NULL. */
typedef struct tug_format {
  const char *name;
  const char *suffixes; /* in lower case, each between blanks */
  bool (*recognises)(const tug_head *head);
  tug_structure_reader *read_structure;
  const tug_frame_reader *reader;
  tug_printer *print; /* a structure, or a frame that stands on its own */
  unsigned writes;
} tug_format;

/* The table. X(name) stands for the tug_name_format that the format's own file defines. Contents
 * are tried in this order, which puts the surest signs first. */
#define TUG_FORMATS(X)                                                                             \
  X(dcd)                                                                                           \
  X(xtc)                                                                                           \
  X(trr)                                                                                           \
  X(tpr)                                                                                           \
  X(netcdf) X(coor) X(psf) X(prmtop) X(lammps_dump) X(mmcif) X(lammps_data) X(gro) X(xyz) X(pdb)

#define TUG_DECLARE_FORMAT(name) extern const tug_format tug_##name##_format;
TUG_FORMATS(TUG_DECLARE_FORMAT)

/* The writing halves of the formats whose reader and writer have a file each. */
extern tug_printer tug_psf_print, tug_pdb_print, tug_gro_print;

/* Gives the positions of a structure as a trajectory of one frame. */
extern const tug_frame_reader tug_lone_frame_reader;

/* Reads any format that holds a structure, and indexes the result. */
tug_status tug_structure_read(const char *path, tug_structure **structure, tug_error *error);

/* The same for an open file. The error leaves out the path. */
tug_status tug_structure_read_input(const tug_input *input, tug_structure **structure,
                                    tug_error *error);

/* By suffix alone, in any letter case, and before any ".gz"; NULL if it is none of ours. */
const tug_format *tug_format_named(const char *path);

/* By the first bytes where they tell, and otherwise by suffix. */
tug_status tug_format_of(const tug_input *input, const tug_format **format, tug_error *error);

/* Opens a regular file, and tells its format. tug_input_close takes `input` even if this fails. */
tug_status tug_format_open(const char *path, tug_input *input, const tug_format **format,
                           tug_error *error);

/* The format in which to write: by suffix, and DCD if that names none that can be written. */
const tug_format *tug_format_for_output(const char *path);

/* Refuses a path that is open as an input, that has the suffix of another format which mdtug reads,
 * or that holds a file of another kind. The error leaves out the path. */
tug_status tug_format_check_output(const tug_format *format, const char *path, tug_error *error);

typedef enum tug_format_use {
  TUG_READ_STRUCTURE = 1,
  TUG_READ_FRAMES = 2,
  TUG_WRITE = 4
} tug_format_use;

typedef struct tug_format_names {
  char text[160];
} tug_format_names;

/* For messages, "PSF, PDB, GRO or TPR": the formats that serve any of `uses`. */
tug_format_names tug_formats_for(unsigned uses);

/* Whether this process has the file open as a trajectory, under any name. */
bool tug_trajectory_is_open(const char *path);

#endif
