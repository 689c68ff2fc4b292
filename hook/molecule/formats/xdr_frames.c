/* XTC and TRR. chemfiles decodes the frames. Their headers are read here, because it passes over a
 * torn last frame in silence, and gives zeros for a TRR frame that holds only velocities. */
#include "hook/base/log.h"
#include "hook/molecule/formats/chemfiles.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/model/array.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { HEADER_WORDS = 24, XTC_MAGIC = 1995, TRR_MAGIC = 1993 };

typedef struct frame_header {
  int64_t bytes, step; /* `bytes` is the whole frame's */
  int32_t atom_count;
  double time;
  bool has_positions;
} frame_header;

/* False if the words, in this machine's byte order, are no header. */
typedef bool header_parser(const uint32_t words[HEADER_WORDS], frame_header *header);

typedef struct xdr_reader {
  tug_chemfile file;
  int32_t atom_count;
  int64_t *frames; /* the file's number of each frame that has positions */
  size_t capacity;
} xdr_reader;

static double float_from(uint32_t word) {
  float value;
  memcpy(&value, &word, sizeof value);
  return value;
}

/* Magic, atoms, step, time, the cell, and atoms again. Up to nine atoms follow as floats; more are
 * packed, after nine words of which the last is their length. */
static bool parse_xtc(const uint32_t words[HEADER_WORDS], frame_header *header) {
  int64_t atoms = words[1];
  *header = (frame_header){atoms <= 9 ? 56 + 12 * atoms : 92 + ((int64_t)words[22] + 3) / 4 * 4,
                           (int32_t)words[2], (int32_t)atoms, float_from(words[3]), true};
  /* The decoder trusts the range of each axis, and an index into its table of sizes. */
  bool decodable = words[21] >= 9 && words[21] <= 72 && atoms <= 4 * (int64_t)words[22];
  for (int c = 0; c < 3; c++)
    decodable &= (int32_t)words[15 + c] <= (int32_t)words[18 + c] &&
                 words[18 + c] - words[15 + c] < INT32_MAX;
  return words[0] == XTC_MAGIC && header->atom_count > 0 && words[13] == words[1] &&
         (atoms <= 9 || decodable);
}

/* Magic, a version text, the sizes of ten blocks, atoms, step, a count, then time and lambda. */
static bool parse_trr(const uint32_t words[HEADER_WORDS], frame_header *header) {
  enum { SIZES = 6, CELL = 8, POSITIONS = 13, ATOMS = 16, STEP, TIME = 19 };
  int64_t atoms = words[ATOMS], bytes = 0;
  bool wide = words[CELL] == 72;
  for (int i = SIZES; i < ATOMS; i++) {
    bytes += words[i];
    wide |= i >= POSITIONS && words[i] == 24 * atoms;
  }
  uint64_t bits = (uint64_t)words[TIME] << 32 | words[TIME + 1];
  double time = float_from(words[TIME]);
  if (wide)
    memcpy(&time, &bits, sizeof time);
  *header = (frame_header){bytes + (wide ? 92 : 84), (int32_t)words[STEP], (int32_t)atoms, time,
                           words[POSITIONS] != 0};
  /* Three blocks are matrices and three are vectors; the others are obsolete, and empty. */
  bool sound = words[0] == TRR_MAGIC && words[2] == 12 && header->atom_count > 0 && bytes > 0;
  for (int i = SIZES; i < ATOMS; i++) {
    int64_t numbers = i >= POSITIONS ? 3 * atoms : i >= CELL && i < CELL + 3 ? 9 : 0;
    sound &= words[i] == 0 || words[i] == numbers * (wide ? 8 : 4);
  }
  return sound;
}

/* The first two frames set the spacing. Returns whether this one keeps to it. */
static bool track_steps(const frame_header *header, double *first_time, tug_trajectory_info *info) {
  if (info->frame_count == 0) {
    info->first_step = header->step;
    *first_time = header->time;
  } else if (info->frame_count == 1) {
    info->stride = header->step > info->first_step ? header->step - info->first_step : 1;
    double dt = (header->time - *first_time) / (double)info->stride;
    info->dt = dt > 0 && isfinite(dt) ? dt : 0;
  }
  return header->step == info->first_step + info->frame_count * info->stride;
}

static tug_status scan(const char *path, int fd, header_parser *parse, xdr_reader *reader,
                       tug_trajectory_info *info, tug_error *error) {
  int64_t size = lseek(fd, 0, SEEK_END), offset = 0, number = 0;
  double first_time = 0;
  bool even = true;
  for (frame_header header; offset < size; offset += header.bytes, number++) {
    uint32_t words[HEADER_WORDS] = {0};
    if (pread(fd, words, sizeof words, offset) < 0)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot read: %s", strerror(errno));
    for (int i = 0; i < HEADER_WORDS; i++)
      words[i] = be32toh(words[i]);
    bool sound = parse(words, &header) && (number == 0 || header.atom_count == info->atom_count);
    if (!sound && (number == 0 || size - offset >= (int64_t)sizeof words))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "frame %" PRId64 " is damaged, or of another format",
                      number);
    if (!sound || header.bytes > size - offset)
      break;
    info->atom_count = reader->atom_count = header.atom_count;
    if (!header.has_positions)
      continue;
    TUG_TRY(tug_reserve(&reader->frames, &reader->capacity, (size_t)info->frame_count + 1,
                        sizeof *reader->frames, error));
    even &= track_steps(&header, &first_time, info);
    reader->frames[info->frame_count++] = number;
  }
  if (info->frame_count == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the file has no whole frame with positions");
  if (offset < size)
    tug_note("%s: frame %" PRId64 " is truncated, and is left out", path, info->frame_count);
  if (!even)
    tug_note("%s: the frames are not evenly spaced: taken as %" PRId64 " steps apart", path,
             info->stride);
  return TUG_OK;
}

static tug_status open_frames(const char *path, const char *format, header_parser *parse,
                              void **state, tug_trajectory_info *info, tug_error *error) {
  xdr_reader *reader = *state = calloc(1, sizeof *reader);
  if (!reader)
    return TUG_NO_MEMORY(error);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot open: %s", strerror(errno));
  tug_status status = scan(path, fd, parse, reader, info, error);
  close(fd);
  return status == TUG_OK ? tug_chemfile_open(&reader->file, path, format, error) : status;
}

static tug_status open_xtc(const char *path, void **state, tug_trajectory_info *info,
                           tug_error *error) {
  return open_frames(path, "XTC", parse_xtc, state, info, error);
}

static tug_status open_trr(const char *path, void **state, tug_trajectory_info *info,
                           tug_error *error) {
  return open_frames(path, "TRR", parse_trr, state, info, error);
}

static tug_status read_frame(void *state, int64_t frame, float *xyz, double cell[9],
                             tug_error *error) {
  xdr_reader *reader = state;
  size_t count = (size_t)reader->atom_count;
  TUG_TRY(tug_chemfile_read(&reader->file, reader->frames[frame], cell, error));
  if (reader->file.atom_count != count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the frame has %" PRIu64 " atoms, not %zu",
                    reader->file.atom_count, count);
  for (size_t i = 0; i < count; i++)
    for (size_t c = 0; c < 3; c++)
      xyz[i + c * count] = (float)reader->file.positions[i][c];
  return TUG_OK;
}

static void close_frames(void *state) {
  xdr_reader *reader = state;
  tug_chemfile_close(&reader->file);
  free(reader->frames);
  free(reader);
}

static const tug_frame_reader xtc_reader = {open_xtc, read_frame, close_frames};
static const tug_frame_reader trr_reader = {open_trr, read_frame, close_frames};
const tug_format tug_xtc_format = {"XTC", .reader = &xtc_reader};
const tug_format tug_trr_format = {"TRR", .reader = &trr_reader};
