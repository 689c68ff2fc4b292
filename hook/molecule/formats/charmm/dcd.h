/* The layout of a DCD file: Fortran records, each between two copies of its length. After three
 * header records, a frame is an optional cell record and one record each of x, y and z. */
#ifndef TUG_MOLECULE_FORMATS_CHARMM_DCD_H
#define TUG_MOLECULE_FORMATS_CHARMM_DCD_H

#include "hook/molecule/formats/trajectory.h"

#include <sys/uio.h>

enum { TUG_DCD_MAX_ATOMS = INT32_MAX / 4, TUG_DCD_CELL_BYTES = 48 };

typedef struct tug_dcd_layout {
  tug_trajectory_info info;
  int marker_bytes;
  bool swapped, has_cell;
  bool ours;           /* it has our title, which agrees with the rest of the header */
  const char *dt_unit; /* "fs" or "ps" if LAMMPS wrote it, whose unit has to be guessed; or NULL */
  bool matrix_cells;   /* written by a CHARMM that stores the cell as a matrix */
  int extra_records;   /* of one float per atom, after z */
  int32_t free_count;  /* atoms in each frame after the first; the others are fixed */
  int64_t free_list;   /* where their numbers lie */
  int64_t stated_frames, header_bytes, file_bytes;
} tug_dcd_layout;

/* Frames are counted from the file's size, since a run that was killed leaves a stale count. */
tug_status tug_dcd_read_header(int fd, tug_dcd_layout *layout, tug_error *error);
int64_t tug_dcd_frame_offset(const tug_dcd_layout *layout, int64_t frame);

/* Writes a header in our own form, and lays out a file with no frames. */
tug_status tug_dcd_write_header(int fd, tug_trajectory_info info, tug_dcd_layout *layout,
                                tug_error *error);
tug_status tug_dcd_write_count(int fd, const tug_trajectory_info *info, tug_error *error);

/* Reads or writes all of `parts`, which it uses up. */
tug_status tug_dcd_transfer(int fd, bool writing, struct iovec *parts, int count, int64_t offset,
                            tug_error *error);

/* Whether the bytes at `marker` give the length `bytes`. */
bool tug_dcd_marker_is(const tug_dcd_layout *layout, const void *marker, int64_t bytes);

/* Brings `count` values of 4 or 8 bytes into this machine's byte order. */
void tug_dcd_to_native(const tug_dcd_layout *layout, void *values, size_t count, int bytes);

#endif
