#include "hook/base/error.h"
#include "hook/molecule/formats/charmm/dcd.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PS_PER_AKMA 0.04888821

/* The first record. */
typedef struct control {
  char magic[4];
  int32_t frames, first_step, stride, last_step, unused[4], fixed_count;
  float dt; /* with version 0, X-PLOR's, a double that takes in has_cell */
  int32_t has_cell, has_fourth_dimension, has_charges, reserved[6], version;
} control;
_Static_assert(sizeof(control) == 84, "the first record has 84 bytes");

enum { TITLE_BYTES = 80, NAMD_VERSION = 24, LAST_VERSION_WITH_ANGLES = 25 };

/* Our title holds the steps in 64 bits, and the time step in full. The 1 is its version. */
static const char steps_title[] = "REMARKS mdtug 1 steps ", dt_title[] = "REMARKS ps per step ";

tug_status tug_dcd_transfer(int fd, bool writing, struct iovec *parts, int count, int64_t offset,
                            tug_error *error) {
  for (size_t done = 0;;) {
    for (; count > 0 && done >= parts->iov_len; count--)
      done -= parts++->iov_len;
    if (count <= 0)
      return TUG_OK;
    *parts = (struct iovec){(char *)parts->iov_base + done, parts->iov_len - done};
    ssize_t moved = (writing ? pwritev : preadv)(fd, parts, count, offset);
    if (moved == 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "the file is truncated");
    if (moved < 0 && errno != EINTR)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot %s: %s", writing ? "write" : "read",
                      strerror(errno));
    done = moved < 0 ? 0 : (size_t)moved;
    offset += (int64_t)done;
  }
}

void tug_dcd_to_native(const tug_dcd_layout *layout, void *values, size_t count, int bytes) {
  if (!layout->swapped)
    return;
  char *at = values;
  for (size_t i = 0; i < count && bytes == 4; i++, at += 4) {
    uint32_t value;
    memcpy(&value, at, 4);
    value = __builtin_bswap32(value);
    memcpy(at, &value, 4);
  }
  for (size_t i = 0; i < count && bytes == 8; i++, at += 8) {
    uint64_t value;
    memcpy(&value, at, 8);
    value = __builtin_bswap64(value);
    memcpy(at, &value, 8);
  }
}

static int64_t marker_value(const tug_dcd_layout *layout, const void *marker) {
  union {
    int32_t narrow;
    int64_t wide;
  } value = {0};
  memcpy(&value, marker, (size_t)layout->marker_bytes);
  tug_dcd_to_native(layout, &value, 1, layout->marker_bytes);
  return layout->marker_bytes == 4 ? value.narrow : value.wide;
}

bool tug_dcd_marker_is(const tug_dcd_layout *layout, const void *marker, int64_t bytes) {
  return marker_value(layout, marker) == bytes;
}

static int64_t frame_bytes(const tug_dcd_layout *layout, int64_t atoms) {
  int64_t markers = 2 * (int64_t)layout->marker_bytes;
  return (layout->has_cell ? TUG_DCD_CELL_BYTES + markers : 0) +
         (3 + layout->extra_records) * (4 * atoms + markers);
}

int64_t tug_dcd_frame_offset(const tug_dcd_layout *layout, int64_t frame) {
  if (frame == 0)
    return layout->header_bytes;
  return layout->header_bytes + frame_bytes(layout, layout->info.atom_count) +
         (frame - 1) * frame_bytes(layout, layout->free_count);
}

static tug_status read_at(int fd, void *to, size_t bytes, int64_t offset, tug_error *error) {
  return tug_dcd_transfer(fd, false, &(struct iovec){to, bytes}, 1, offset, error);
}

/* Reads the header's next record, or as much of it as `room` allows. */
static tug_status read_record(int fd, tug_dcd_layout *layout, void *to, size_t room,
                              int64_t *length, tug_error *error) {
  char marker[8];
  int64_t start = layout->header_bytes + layout->marker_bytes;
  TUG_TRY(read_at(fd, marker, (size_t)layout->marker_bytes, layout->header_bytes, error));
  *length = marker_value(layout, marker);
  if (*length < 0 || *length > layout->file_bytes)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the DCD header is truncated or damaged");
  TUG_TRY(read_at(fd, to, (size_t)*length < room ? (size_t)*length : room, start, error));
  TUG_TRY(read_at(fd, marker, (size_t)layout->marker_bytes, start + *length, error));
  if (!tug_dcd_marker_is(layout, marker, *length))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the DCD header is damaged");
  layout->header_bytes = start + *length + layout->marker_bytes;
  return TUG_OK;
}

static tug_status read_dialect(int fd, tug_dcd_layout *layout, tug_error *error) {
  char start[12] = "";
  if (layout->file_bytes >= (int64_t)sizeof start)
    TUG_TRY(read_at(fd, start, sizeof start, 0, error));
  for (int form = 0; form < 4; form++) {
    layout->marker_bytes = form < 2 ? 4 : 8;
    layout->swapped = form % 2;
    if (memcmp(start + layout->marker_bytes, "CORD", 4) == 0 &&
        tug_dcd_marker_is(layout, start, sizeof(control)))
      return TUG_OK;
  }
  return TUG_FAIL(error, TUG_ERROR_INPUT, "not a DCD file of coordinates");
}

/* Steps that outgrow 32 bits are counted in frames instead, which keeps other programs' times. */
static control make_control(const tug_trajectory_info *info) {
  bool fits = llabs(info->first_step) <= INT32_MAX && info->stride <= INT32_MAX;
  int64_t unit = fits ? 1 : info->stride, first = info->first_step / unit;
  control made = {.magic = {'C', 'O', 'R', 'D'},
                  .frames = (int32_t)fmin((double)info->frame_count, INT32_MAX),
                  .first_step = llabs(first) <= INT32_MAX ? (int32_t)first : 0,
                  .stride = (int32_t)(info->stride / unit),
                  .dt = (float)(info->dt * (double)unit / PS_PER_AKMA),
                  .has_cell = 1,
                  .version = NAMD_VERSION};
  double last = made.first_step + fmax(made.frames - 1, 0) * made.stride;
  made.last_step = (int32_t)fmin(last, INT32_MAX);
  return made;
}

/* A program that copied our title may have changed the steps, so it counts only if they agree. */
static bool adopt_title(const char *title, const control *head, tug_trajectory_info *info) {
  if (strncmp(title, steps_title, strlen(steps_title)) != 0)
    return false;
  tug_trajectory_info exact = *info;
  char *end;
  exact.first_step = strtoll(title + strlen(steps_title), &end, 10);
  exact.stride = strtoll(end, NULL, 10);
  exact.dt = strtod(title + TITLE_BYTES + strlen(dt_title), NULL);
  if (exact.stride < 1 || exact.first_step == INT64_MIN || !isfinite(exact.dt))
    return false;
  control implied = make_control(&exact);
  if (implied.first_step != head->first_step || implied.stride != head->stride ||
      implied.dt != head->dt)
    return false;
  *info = exact;
  return true;
}

/* LAMMPS stores its time step in the run's own unit, and does not say which. No run of atoms has
 * steps below 0.05 fs or above 0.05 ps, so the size tells `units real` from `units metal`. */
static void adopt_lammps_unit(tug_dcd_layout *layout) {
  double stored = tug_decimal_time((float)(layout->info.dt / PS_PER_AKMA));
  layout->dt_unit = stored >= 0.05 ? "fs" : "ps";
  layout->info.dt = stored >= 0.05 ? stored / 1000 : stored;
}

static tug_status read_control(int fd, tug_dcd_layout *layout, control *head, tug_error *error) {
  int64_t length;
  TUG_TRY(read_record(fd, layout, head, sizeof *head, &length, error));
  double dt;
  memcpy(&dt, (char *)head + offsetof(control, dt), sizeof dt);
  tug_dcd_to_native(layout, &dt, 1, 8);
  tug_dcd_to_native(layout, (char *)head + sizeof head->magic, 20, 4);
  if (head->version != 0) {
    dt = head->dt;
    layout->has_cell = head->has_cell != 0;
    layout->extra_records = (head->has_fourth_dimension == 1) + (head->has_charges == 1);
    layout->matrix_cells = head->version > LAST_VERSION_WITH_ANGLES;
  }
  layout->stated_frames = head->frames;
  layout->info.first_step = head->first_step;
  layout->info.stride = head->stride > 0 ? head->stride : 1;
  layout->info.dt = dt > 0 && isfinite(dt) ? dt * PS_PER_AKMA : 0;
  return TUG_OK;
}

tug_status tug_dcd_read_header(int fd, tug_dcd_layout *layout, tug_error *error) {
  struct stat file;
  if (fstat(fd, &file) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot read: %s", strerror(errno));
  *layout = (tug_dcd_layout){.file_bytes = file.st_size};
  control head = {0};
  char title[4 + 2 * TITLE_BYTES + 1] = "";
  int32_t atoms = 0;
  int64_t length;
  TUG_TRY(read_dialect(fd, layout, error));
  TUG_TRY(read_control(fd, layout, &head, error));
  if (read_record(fd, layout, title, sizeof title - 1, &length, NULL) != TUG_OK) {
    /* Old releases of MDAnalysis misstate this record's length, but not its count of lines. */
    uint32_t lines;
    memcpy(&lines, title, sizeof lines);
    tug_dcd_to_native(layout, &lines, 1, 4);
    layout->header_bytes += 2 * (int64_t)layout->marker_bytes + 4 + (int64_t)lines * TITLE_BYTES;
  }
  layout->ours = adopt_title(title + 4, &head, &layout->info);
  if (strncmp(title + 4, "Written by LAMMPS", 17) == 0)
    adopt_lammps_unit(layout);
  TUG_TRY(read_record(fd, layout, &atoms, sizeof atoms, &length, error));
  tug_dcd_to_native(layout, &atoms, 1, 4);
  if (length != 4 || atoms < 1 || atoms > TUG_DCD_MAX_ATOMS || head.fixed_count < 0 ||
      head.fixed_count > atoms)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the DCD header is damaged: %d atoms, %d of them fixed",
                    atoms, head.fixed_count);
  layout->info.atom_count = atoms;
  layout->free_count = atoms - head.fixed_count;
  if (head.fixed_count > 0) {
    layout->free_list = layout->header_bytes + layout->marker_bytes;
    TUG_TRY(read_record(fd, layout, title, 0, &length, error));
    if (length != 4 * (int64_t)layout->free_count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "the DCD's list of free atoms is damaged");
  }
  int64_t later = layout->file_bytes - tug_dcd_frame_offset(layout, 1);
  layout->info.frame_count = later < 0 ? 0 : 1 + later / frame_bytes(layout, layout->free_count);
  return TUG_OK;
}

tug_status tug_dcd_write_header(int fd, tug_trajectory_info info, tug_dcd_layout *layout,
                                tug_error *error) {
  struct {
    int32_t control_start;
    control head;
    int32_t control_end, title_start, title_count;
    char title[2][TITLE_BYTES];
    int32_t title_end, atoms_start, atoms, atoms_end;
  } header = {.control_start = sizeof(control), .title_count = 2, .atoms_start = 4};
  *layout = (tug_dcd_layout){.info = info,
                             .marker_bytes = 4,
                             .has_cell = true,
                             .ours = true,
                             .free_count = info.atom_count,
                             .header_bytes = sizeof header};
  layout->info.frame_count = 0;
  header.head = make_control(&layout->info);
  header.control_end = header.control_start;
  header.title_start = header.title_end = sizeof header.title_count + sizeof header.title;
  header.atoms = info.atom_count;
  header.atoms_end = header.atoms_start;
  memset(header.title, ' ', sizeof header.title);
  header.title[0][snprintf(header.title[0], TITLE_BYTES, "%s%" PRId64 " %" PRId64, steps_title,
                           info.first_step, info.stride)] = ' ';
  header.title[1][snprintf(header.title[1], TITLE_BYTES, "%s%.17g", dt_title, info.dt)] = ' ';
  return tug_dcd_transfer(fd, true, &(struct iovec){&header, sizeof header}, 1, 0, error);
}

tug_status tug_dcd_write_count(int fd, const tug_trajectory_info *info, tug_error *error) {
  control head = make_control(info);
  struct iovec counts = {(char *)&head + offsetof(control, frames), sizeof(int32_t[4])};
  return tug_dcd_transfer(fd, true, &counts, 1, 4 + offsetof(control, frames), error);
}
