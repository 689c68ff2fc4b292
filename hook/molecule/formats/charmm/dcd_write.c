/* DCD as NAMD writes it, straight from the caller's planar buffer. */
#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/molecule/formats/charmm/dcd.h"
#include "hook/molecule/formats/charmm/dcd_writer.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/output.h"
#include "hook/molecule/model/cell_parameters.h"
#include "kernels/common/cell.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

struct tug_dcd_writer {
  char *path;
  tug_dcd_mode mode;
  tug_output output; /* for TUG_DCD_CONTINUE, only its fd */
  tug_dcd_layout layout;
  bool created; /* by us, for TUG_DCD_CONTINUE */
  float *rotated;
};

static tug_status check_continuable(const tug_dcd_layout *old, const tug_trajectory_info *info,
                                    tug_error *error) {
  if (old->info.atom_count != info->atom_count || old->info.stride != info->stride)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "cannot continue a file of %d atoms every %" PRId64 " steps with %d atoms "
                    "every %" PRId64 ": move it away, or choose another name",
                    old->info.atom_count, old->info.stride, info->atom_count, info->stride);
  if (old->swapped || old->marker_bytes != 4 || !old->has_cell || old->matrix_cells ||
      old->extra_records || old->free_count != old->info.atom_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "cannot continue a DCD in another program's layout: choose another name");
  return TUG_OK;
}

static tug_status cut_after_last_frame(const tug_dcd_writer *writer, tug_error *error) {
  int64_t end = tug_dcd_frame_offset(&writer->layout, writer->layout.info.frame_count);
  if (ftruncate(writer->output.fd, end) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write: %s", strerror(errno));
  return TUG_OK;
}

static tug_status open_to_continue(tug_dcd_writer *writer, const tug_trajectory_info *info,
                                   tug_error *error) {
  bool absent = access(writer->path, F_OK) != 0;
  int fd = writer->output.fd = open(writer->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (fd < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot write: %s", strerror(errno));
  if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "another stream is writing this file");
  writer->created = absent;
  tug_dcd_layout *layout = &writer->layout;
  if (lseek(fd, 0, SEEK_END) > 0) {
    writer->created = false;
    TUG_TRY(tug_dcd_read_header(fd, layout, error));
    if (layout->info.frame_count > 0)
      TUG_TRY(check_continuable(layout, info, error));
    bool torn = layout->file_bytes > tug_dcd_frame_offset(layout, layout->info.frame_count);
    if (torn && !layout->ours)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "cannot continue another program's DCD whose last frame is truncated: choose "
                      "another name");
    if (torn)
      tug_note("%s: frame %" PRId64 " is truncated, and is cut off", writer->path,
               layout->info.frame_count);
  }
  TUG_TRY(layout->info.frame_count > 0 ? tug_dcd_write_count(fd, &layout->info, error)
                                       : tug_dcd_write_header(fd, *info, layout, error));
  return cut_after_last_frame(writer, error);
}

static tug_status start(tug_dcd_writer *writer, const char *path, const tug_trajectory_info *info,
                        tug_error *error) {
  if (info->atom_count < 1 || info->atom_count > TUG_DCD_MAX_ATOMS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a DCD holds 1 to %d atoms, not %d", TUG_DCD_MAX_ATOMS,
                    info->atom_count);
  tug_trajectory_info wanted = *info;
  if (wanted.stride < 1)
    wanted.stride = 1;
  writer->path = strdup(path);
  if (!writer->path)
    return TUG_NO_MEMORY(error);
  TUG_TRY(tug_format_check_output(&tug_dcd_format, path, error));
  if (writer->mode == TUG_DCD_CONTINUE)
    return open_to_continue(writer, &wanted, error);
  TUG_TRY(tug_output_open(&writer->output, path, error));
  return tug_dcd_write_header(writer->output.fd, wanted, &writer->layout, error);
}

tug_status tug_dcd_create(const char *path, tug_dcd_mode mode, const tug_trajectory_info *info,
                          tug_dcd_writer **writer, tug_error *error) {
  tug_dcd_writer *made = calloc(1, sizeof *made);
  if (!made)
    return TUG_NO_MEMORY(error);
  made->mode = mode;
  made->output.fd = -1;
  tug_status status = start(made, path, info, error);
  if (status != TUG_OK) {
    tug_error_prefix(error, "%s", path);
    tug_dcd_destroy(made);
    return status;
  }
  *writer = made;
  return TUG_OK;
}

tug_trajectory_info tug_dcd_info(const tug_dcd_writer *writer) {
  return writer->layout.info;
}

void tug_dcd_set_origin(tug_dcd_writer *writer, int64_t first_step, double dt) {
  if (writer->layout.info.frame_count > 0)
    return;
  writer->layout.info.first_step = first_step;
  writer->layout.info.dt = dt;
}

static tug_status rotate(tug_dcd_writer *writer, double rotation[3][3], const float *xyz,
                         tug_error *error) {
  size_t atoms = (size_t)writer->layout.info.atom_count;
  if (!writer->rotated) {
    writer->rotated = malloc(atoms * sizeof(float[3]));
    if (!writer->rotated)
      return TUG_NO_MEMORY(error);
    tug_note("%s: frames are rotated to put a along x and b in the xy plane, as DCD implies",
             writer->path);
  }
  for (size_t c = 0; c < 3; c++)
    for (size_t i = 0; i < atoms; i++) {
      const double position[3] = {xyz[i], xyz[i + atoms], xyz[i + 2 * atoms]};
      writer->rotated[i + c * atoms] = (float)tug_dot(rotation[c], position);
    }
  return TUG_OK;
}

enum { FRAME_PARTS = 12 };

/* A frame's four records, each between its two markers. It must not move. */
typedef struct frame_parts {
  double cell[6];
  int32_t sizes[2];
  struct iovec parts[FRAME_PARTS];
} frame_parts;

static tug_status lay_out_frame(tug_dcd_writer *writer, const float *xyz, const double cell[9],
                                frame_parts *frame, tug_error *error) {
  int32_t atoms = writer->layout.info.atom_count;
  tug_cell checked;
  if (!tug_cell_make(cell, &checked))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the cell is flat or not finite");
  double lengths[3], cosines[3], rotation[3][3];
  if (tug_cell_to_cosines(cell, lengths, cosines, rotation)) {
    TUG_TRY(rotate(writer, rotation, xyz, error));
    xyz = writer->rotated;
  }
  *frame = (frame_parts){{lengths[0], cosines[2], lengths[1], cosines[1], cosines[0], lengths[2]},
                         .sizes = {sizeof frame->cell, 4 * atoms}};
  for (size_t i = 0; i < 4; i++) {
    int32_t *size = &frame->sizes[i > 0];
    void *body = i > 0 ? (void *)(xyz + (i - 1) * (size_t)atoms) : frame->cell;
    frame->parts[3 * i] = frame->parts[3 * i + 2] = (struct iovec){size, sizeof *size};
    frame->parts[3 * i + 1] = (struct iovec){body, (size_t)*size};
  }
  return TUG_OK;
}

static tug_status append(tug_dcd_writer *writer, const float *xyz, const double cell[9],
                         tug_error *error) {
  tug_trajectory_info *info = &writer->layout.info;
  int fd = writer->output.fd;
  frame_parts frame;
  TUG_TRY(lay_out_frame(writer, xyz, cell, &frame, error));
  if (info->frame_count == 0) /* the origin may have changed */
    TUG_TRY(tug_dcd_write_header(fd, *info, &writer->layout, error));
  int64_t offset = tug_dcd_frame_offset(&writer->layout, info->frame_count);
  tug_status status = tug_dcd_transfer(fd, true, frame.parts, FRAME_PARTS, offset, error);
  if (status != TUG_OK) {
    cut_after_last_frame(writer, NULL);
    return status;
  }
  info->frame_count++;
  return writer->mode == TUG_DCD_CONTINUE ? tug_dcd_write_count(fd, info, error) : TUG_OK;
}

static tug_status blame(const tug_dcd_writer *writer, tug_status status, tug_error *error) {
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", writer->path);
  return status;
}

tug_status tug_dcd_write(tug_dcd_writer *writer, const float *xyz, const double cell[9],
                         tug_error *error) {
  return blame(writer, append(writer, xyz, cell, error), error);
}

bool tug_dcd_is_ours(const tug_dcd_writer *writer) {
  return writer->layout.ours;
}

tug_status tug_dcd_ends_with(tug_dcd_writer *writer, const float *xyz, const double cell[9],
                             bool *same, tug_error *error) {
  frame_parts frame;
  TUG_TRY(blame(writer, lay_out_frame(writer, xyz, cell, &frame, error), error));
  int64_t offset = tug_dcd_frame_offset(&writer->layout, writer->layout.info.frame_count - 1);
  char *stored = malloc(sizeof frame.cell + (size_t)frame.sizes[1]);
  if (!stored)
    return TUG_NO_MEMORY(error);
  *same = true;
  for (int i = 0; *same && i < FRAME_PARTS; i++) {
    size_t bytes = frame.parts[i].iov_len;
    *same = pread(writer->output.fd, stored, bytes, offset) == (ssize_t)bytes &&
            memcmp(stored, frame.parts[i].iov_base, bytes) == 0;
    offset += (int64_t)bytes;
  }
  free(stored);
  return TUG_OK;
}

static tug_status copy_tail(const tug_dcd_writer *writer, int64_t frame, int64_t step, int to,
                            tug_error *error) {
  const tug_dcd_layout *source = &writer->layout;
  tug_trajectory_info info = source->info;
  info.first_step = step;
  info.frame_count -= frame;
  tug_dcd_layout copy;
  TUG_TRY(tug_dcd_write_header(to, info, &copy, error));
  off_t from = tug_dcd_frame_offset(source, frame);
  off_t end = tug_dcd_frame_offset(source, source->info.frame_count);
  lseek(to, copy.header_bytes, SEEK_SET);
  while (from < end)
    if (sendfile(to, writer->output.fd, &from, (size_t)(end - from)) <= 0)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot copy its frames: %s", strerror(errno));
  return tug_dcd_write_count(to, &info, error);
}

tug_status tug_dcd_copy_tail(const tug_dcd_writer *writer, int64_t frame, int64_t step, int to,
                             tug_error *error) {
  return blame(writer, copy_tail(writer, frame, step, to, error), error);
}

/* The count goes first, so that the header never promises a frame that is not there. */
tug_status tug_dcd_shorten(tug_dcd_writer *writer, int64_t frame_count, tug_error *error) {
  writer->layout.info.frame_count = frame_count;
  TUG_TRY(
      blame(writer, tug_dcd_write_count(writer->output.fd, &writer->layout.info, error), error));
  return blame(writer, cut_after_last_frame(writer, error), error);
}

static tug_status commit(tug_dcd_writer *writer, tug_error *error) {
  TUG_TRY(tug_dcd_write_count(writer->output.fd, &writer->layout.info, error));
  TUG_TRY(tug_format_check_output(&tug_dcd_format, writer->path, error));
  return tug_output_commit(&writer->output, error);
}

tug_status tug_dcd_finish(tug_dcd_writer *writer, tug_error *error) {
  tug_status status = TUG_OK;
  if (writer->mode == TUG_DCD_WHOLE)
    status = commit(writer, error);
  else if (fdatasync(writer->output.fd) != 0)
    status = TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write: %s", strerror(errno));
  return blame(writer, status, error);
}

void tug_dcd_destroy(tug_dcd_writer *writer) {
  if (!writer)
    return;
  if (writer->created && writer->layout.info.frame_count == 0)
    unlink(writer->path);
  tug_output_close(&writer->output);
  free(writer->rotated);
  free(writer->path);
  free(writer);
}
