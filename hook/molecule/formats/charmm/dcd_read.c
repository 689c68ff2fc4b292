/* DCD frames go from the file straight into the caller's planar buffer. */
#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/molecule/formats/charmm/dcd.h"
#include "hook/molecule/formats/charmm/dcd_gaps.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/model/cell_parameters.h"
#include "kernels/common/cell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct dcd_reader {
  int fd;
  tug_dcd_layout layout;
  tug_dcd_gaps gaps;
  /* Only with fixed atoms, which the first frame alone holds. */
  int32_t *free_atoms;
  float *first_frame, *free_xyz;
} dcd_reader;

/* The record is a, gamma, b, beta, alpha, c, with the angles as cosines or in degrees; or it is the
 * lower triangle of CHARMM's symmetric matrix, whose rows are the cell vectors. */
static tug_status decode_cell(const tug_dcd_layout *layout, const double record[6], double cell[9],
                              tug_error *error) {
  const double lengths[3] = {record[0], record[2], record[5]};
  const double angles[3] = {record[4], record[3], record[1]};
  const double matrix[9] = {record[0], record[1], record[3], record[1], record[2],
                            record[4], record[3], record[4], record[5]};
  bool right_angle = angles[0] == 90 || angles[1] == 90 || angles[2] == 90;
  bool small = fabs(angles[0]) <= 1 && fabs(angles[1]) <= 1 && fabs(angles[2]) <= 1;
  if ((!layout->matrix_cells || right_angle) &&
      (small ? tug_cell_from_cosines : tug_cell_from_degrees)(lengths, angles, cell))
    return TUG_OK;
  double normal[3];
  tug_cell checked;
  tug_cross(matrix, matrix + 3, normal);
  if (lengths[0] >= 0 && lengths[1] >= 0 && lengths[0] * lengths[1] >= angles[2] * angles[2] &&
      tug_dot(normal, matrix + 6) >= 0 && tug_cell_make(matrix, &checked)) {
    memcpy(cell, matrix, sizeof matrix);
    return TUG_OK;
  }
  if (tug_cell_from_degrees(lengths, angles, cell))
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_INPUT, "no cell has lengths %g %g %g and angles %g %g %g",
                  lengths[0], lengths[1], lengths[2], angles[0], angles[1], angles[2]);
}

static tug_status read_records(const dcd_reader *reader, int64_t frame, size_t atoms, float *xyz,
                               double cell[9], tug_error *error) {
  const tug_dcd_layout *layout = &reader->layout;
  char markers[4][2][8];
  double record[6] = {0};
  struct iovec parts[12], bodies[4] = {{record, sizeof record}};
  for (size_t c = 0; c < 3; c++)
    bodies[1 + c] = (struct iovec){xyz + c * atoms, atoms * sizeof *xyz};
  int count = 0;
  for (int i = !layout->has_cell; i < 4; i++) {
    parts[count++] = (struct iovec){markers[i][0], (size_t)layout->marker_bytes};
    parts[count++] = bodies[i];
    parts[count++] = (struct iovec){markers[i][1], (size_t)layout->marker_bytes};
  }
  TUG_TRY(tug_dcd_transfer(reader->fd, false, parts, count, tug_dcd_frame_offset(layout, frame),
                           error));
  for (int i = !layout->has_cell; i < 4; i++)
    for (int end = 0; end < 2; end++)
      if (!tug_dcd_marker_is(layout, markers[i][end], (int64_t)bodies[i].iov_len))
        return TUG_FAIL(error, TUG_ERROR_INPUT,
                        "the frame is damaged: a record has a wrong length");
  tug_dcd_to_native(layout, record, 6, 8);
  tug_dcd_to_native(layout, xyz, 3 * atoms, 4);
  return decode_cell(layout, record, cell, error);
}

static tug_status load_fixed_atoms(dcd_reader *reader, tug_error *error) {
  const tug_dcd_layout *layout = &reader->layout;
  size_t atoms = (size_t)layout->info.atom_count, moving = (size_t)layout->free_count;
  reader->free_atoms = calloc(moving + 1, sizeof *reader->free_atoms);
  reader->free_xyz = calloc(moving + 1, sizeof(float[3]));
  reader->first_frame = calloc(atoms, sizeof(float[3]));
  if (!reader->free_atoms || !reader->free_xyz || !reader->first_frame)
    return TUG_NO_MEMORY(error);
  struct iovec list = {reader->free_atoms, moving * sizeof *reader->free_atoms};
  TUG_TRY(tug_dcd_transfer(reader->fd, false, &list, 1, layout->free_list, error));
  tug_dcd_to_native(layout, reader->free_atoms, moving, 4);
  for (size_t i = 0; i < moving; i++) {
    if (reader->free_atoms[i] < 1 || reader->free_atoms[i] > layout->info.atom_count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "the list of free atoms names atom %d of %zu",
                      reader->free_atoms[i], atoms);
    reader->free_atoms[i]--;
  }
  double cell[9];
  return read_records(reader, 0, atoms, reader->first_frame, cell, error);
}

static tug_status open_frames(const tug_input *input, void **state, tug_trajectory_info *info,
                              tug_error *error) {
  dcd_reader *reader = *state = calloc(1, sizeof *reader);
  if (!reader)
    return TUG_NO_MEMORY(error);
  const char *path = input->path;
  reader->fd = input->fd;
  const tug_dcd_layout *layout = &reader->layout;
  TUG_TRY(tug_dcd_read_header(reader->fd, &reader->layout, error));
  *info = layout->info;
  bool torn = layout->file_bytes > tug_dcd_frame_offset(layout, info->frame_count);
  if (info->frame_count == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s",
                    torn ? "frame 0 is truncated, so there is no whole frame"
                         : "the file has no frames");
  if (torn)
    tug_note("%s: frame %" PRId64 " is truncated, and is left out", path, info->frame_count);
  else if (layout->stated_frames != info->frame_count)
    tug_note("%s: the header says %" PRId64 " frames, but the file holds %" PRId64, path,
             layout->stated_frames, info->frame_count);
  if (layout->dt_unit)
    tug_note("%s: LAMMPS does not store its unit of time, so the time step is taken as %g %s; --dt "
             "gives another",
             path, info->dt * (*layout->dt_unit == 'f' ? 1000 : 1), layout->dt_unit);
  tug_dcd_gaps_start(&reader->gaps, path);
  if (layout->ours)
    TUG_TRY(tug_dcd_gaps_read(&reader->gaps, info, &(bool){0}, error));
  info->has_steps = true;
  info->has_times = info->dt > 0;
  info->concurrent = layout->free_count == info->atom_count;
  return layout->free_count < info->atom_count ? load_fixed_atoms(reader, error) : TUG_OK;
}

static tug_status locate_frame(void *state, tug_frame_place *place, tug_error *error) {
  (void)error;
  const dcd_reader *reader = state;
  if (reader->gaps.count) {
    place->step = tug_dcd_gaps_step(&reader->gaps, &reader->layout.info, place->number);
    place->time = (double)place->step * reader->layout.info.dt;
  }
  return TUG_OK;
}

static tug_status read_frame(void *state, const tug_frame_place *place, tug_frame *into,
                             tug_error *error) {
  int64_t frame = place->number;
  float *xyz = into->xyz;
  double *cell = into->cell;
  const dcd_reader *reader = state;
  size_t atoms = (size_t)reader->layout.info.atom_count, moving = (size_t)reader->layout.free_count;
  if (frame == 0 || moving == atoms)
    return read_records(reader, frame, atoms, xyz, cell, error);
  TUG_TRY(read_records(reader, frame, moving, reader->free_xyz, cell, error));
  memcpy(xyz, reader->first_frame, atoms * sizeof(float[3]));
  for (size_t c = 0; c < 3; c++)
    for (size_t i = 0; i < moving; i++)
      xyz[(size_t)reader->free_atoms[i] + c * atoms] = reader->free_xyz[i + c * moving];
  return TUG_OK;
}

static void close_frames(void *state) {
  dcd_reader *reader = state;
  tug_dcd_gaps_free(&reader->gaps);
  free(reader->free_atoms);
  free(reader->first_frame);
  free(reader->free_xyz);
  free(reader);
}

static bool recognises(const tug_head *head) {
  return memchr(head->text, 0, 4) &&
         (memcmp(head->text + 4, "CORD", 4) == 0 || memcmp(head->text + 8, "CORD", 4) == 0);
}

/* Its frames do not stand on their own, so it has a writer, dcd_writer.h, in place of `print`. */
static const tug_frame_reader frame_reader = {open_frames, locate_frame, read_frame, close_frames};
const tug_format tug_dcd_format = {"DCD", " dcd ", recognises, .reader = &frame_reader};
