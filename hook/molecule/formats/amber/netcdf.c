/* Amber's NetCDF trajectories and restart files, in NetCDF's classic layouts (1, 2 and 5). A header
 * lists dimensions, attributes and variables. The variables along the unlimited dimension follow in
 * records, one for each frame; a restart file has none, and holds one frame. */
#include "hook/base/log.h"
#include "hook/molecule/formats/big_endian.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/model/array.h"

#include <inttypes.h>

enum { MOST_HEADER_BYTES = 1 << 20, MOST_DIMENSIONS = 64 };
enum { TEXT = 2, FLOAT = 5, DOUBLE = 6 };
static const int TYPE_BYTES[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};

typedef enum quantity { POSITIONS, VELOCITIES, FORCES, LENGTHS, ANGLES, TIME, QUANTITIES } quantity;
static const char *const NAMES[QUANTITIES] = {"coordinates",  "velocities",  "forces",
                                              "cell_lengths", "cell_angles", "time"};
/* How each unit starts. Writers differ in the rest, as in "degree" and "degrees". */
static const char *const UNITS[QUANTITIES] = {
    "angstrom", "angstrom/picosecond", "kilocalorie", "angstrom", "degree", "picosecond"};

typedef struct variable {
  int64_t begin, count; /* `count` is of one frame, and 0 if the file lacks the variable */
  int real_bytes;
  bool recorded;
  double scale;
  tug_word unit;
} variable;

typedef struct netcdf_reader {
  const tug_input *input;
  variable variables[QUANTITIES];
  int64_t record_bytes, records_begin;
  double spacing; /* in ps; 0 if the times do not ascend */
} netcdf_reader;

typedef struct header {
  tug_cursor cursor;
  int count_bytes, offset_bytes;
  int64_t lengths[MOST_DIMENSIONS], dimension_count;
} header;

static tug_word read_text(header *h, int64_t length) {
  tug_word word = {""};
  const uint8_t *text = tug_cursor_skip(&h->cursor, (length + 3) / 4, 4);
  if (text)
    memcpy(word.text, text, length < TUG_LABEL_SIZE ? (size_t)length : TUG_LABEL_SIZE - 1);
  return word;
}

static tug_word read_name(header *h) {
  return read_text(h, tug_cursor_count(&h->cursor, h->count_bytes, 1));
}

/* A list has a tag, which its place implies, and a count. */
static int64_t read_list_count(header *h) {
  tug_cursor_skip(&h->cursor, 1, 4);
  return tug_cursor_count(&h->cursor, h->count_bytes, 8);
}

static int read_type(header *h) {
  int64_t type = tug_cursor_integer(&h->cursor, 4);
  h->cursor.failed |= type < 1 || type >= (int64_t)TUG_LENGTH(TYPE_BYTES);
  return h->cursor.failed ? TEXT : (int)type;
}

static void read_attributes(header *h, variable *of) {
  for (int64_t left = read_list_count(h); left > 0 && !h->cursor.failed; left--) {
    tug_word name = read_name(h);
    int type = read_type(h), bytes = TYPE_BYTES[type];
    int64_t count = tug_cursor_count(&h->cursor, h->count_bytes, bytes);
    if (count && (type == FLOAT || type == DOUBLE) && strcmp(name.text, "scale_factor") == 0)
      of->scale = tug_be_real(h->cursor.at, bytes);
    tug_word text = read_text(h, count * bytes);
    if (strcmp(name.text, "units") == 0)
      of->unit = text;
  }
}

/* Returns the bytes that it takes in a record. */
static int64_t read_variable(header *h, netcdf_reader *reader) {
  tug_word name = read_name(h);
  variable made = {.count = 1, .scale = 1};
  int64_t rank = tug_cursor_count(&h->cursor, h->count_bytes, 4);
  for (int64_t d = 0; d < rank; d++) {
    int64_t number = tug_cursor_integer(&h->cursor, h->count_bytes);
    h->cursor.failed |= number < 0 || number >= h->dimension_count;
    int64_t length = h->cursor.failed ? 1 : h->lengths[number];
    made.recorded |= length == 0;
    h->cursor.failed |= length < 0 || (double)made.count * (double)length > 0x1p40;
    made.count *= h->cursor.failed || length == 0 ? 1 : length;
  }
  read_attributes(h, &made);
  int type = read_type(h);
  made.real_bytes = TYPE_BYTES[type];
  tug_cursor_skip(&h->cursor, 1, h->count_bytes); /* its size, which overflows in large files */
  made.begin = tug_cursor_integer(&h->cursor, h->offset_bytes);
  h->cursor.failed |= made.begin < 0 || made.begin > INT64_C(1) << 60;
  for (quantity q = 0; q < QUANTITIES && (type == FLOAT || type == DOUBLE); q++)
    if (strcmp(name.text, NAMES[q]) == 0)
      reader->variables[q] = made;
  if (made.recorded && (!reader->records_begin || made.begin < reader->records_begin))
    reader->records_begin = made.begin;
  return made.recorded ? (made.count * made.real_bytes + 3) / 4 * 4 : 0;
}

static tug_status parse_header(const uint8_t *data, int64_t bytes, netcdf_reader *reader,
                               tug_error *error) {
  if (memcmp(data, "CDF", 3) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "not a NetCDF file");
  header h = {{data, data + bytes, false}, data[3] == 5 ? 8 : 4, data[3] == 1 ? 4 : 8, {0}, 0};
  /* The stated number of records is stale in a run that was killed, so the size counts them. */
  tug_cursor_skip(&h.cursor, 1, 4 + h.count_bytes);
  h.dimension_count = read_list_count(&h);
  h.cursor.failed |= h.dimension_count > MOST_DIMENSIONS;
  for (int64_t d = 0; d < h.dimension_count && !h.cursor.failed; d++) {
    read_name(&h);
    h.lengths[d] = tug_cursor_integer(&h.cursor, h.count_bytes);
  }
  read_attributes(&h, &(variable){0});
  for (int64_t left = read_list_count(&h); left > 0 && !h.cursor.failed; left--)
    reader->record_bytes += read_variable(&h, reader);
  return h.cursor.failed
             ? TUG_FAIL(error, TUG_ERROR_INPUT, "the NetCDF header is truncated or damaged")
             : TUG_OK;
}

static tug_status check_variables(netcdf_reader *reader, tug_error *error) {
  variable *v = reader->variables;
  int64_t values = v[POSITIONS].count;
  if (!values || values % 3 || values / 3 > INT32_MAX)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it is NetCDF, but has no coordinates as Amber's have");
  for (quantity q = 0; q < QUANTITIES; q++) {
    if (v[q].count && v[q].count != (q <= FORCES ? values : q == TIME ? 1 : 3))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "'%s' has a wrong shape", NAMES[q]);
    if (*v[q].unit.text && strncasecmp(v[q].unit.text, UNITS[q], strnlen(UNITS[q], 15)) != 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "'%s' is in %s, not in %s", NAMES[q], v[q].unit.text,
                      UNITS[q]);
  }
  if (values * v[POSITIONS].real_bytes > reader->input->bytes)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the file has no whole frame");
  return TUG_OK;
}

static int64_t offset_of(const netcdf_reader *reader, const variable *v, int64_t frame) {
  return v->begin + (v->recorded ? frame * reader->record_bytes : 0);
}

/* For the cell and the time. */
static tug_status read_few(const netcdf_reader *reader, quantity q, int64_t frame, double *values,
                           tug_error *error) {
  const variable *v = &reader->variables[q];
  uint8_t bytes[sizeof(double[3])];
  TUG_TRY(tug_input_read(reader->input, bytes, (size_t)(v->count * v->real_bytes),
                         offset_of(reader, v, frame), error));
  for (int64_t i = 0; i < v->count; i++)
    values[i] = v->scale * tug_be_real(bytes + i * v->real_bytes, v->real_bytes);
  return TUG_OK;
}

/* The file has no steps. They are made up as multiples of the spacing, so that a DCD, which holds
 * only steps and their length, keeps the times. */
static tug_status locate(void *state, tug_frame_place *place, tug_error *error) {
  const netcdf_reader *reader = state;
  TUG_TRY(read_few(reader, TIME, place->number, &place->time, error));
  /* NetCDF fills what was never written with 9.97e36. */
  place->time = fabs(place->time) < 1e30 ? tug_decimal_time(place->time) : 0;
  double step = reader->spacing ? round(place->time / reader->spacing) : HUGE_VAL;
  place->step = fabs(step) < 0x1p60 ? (int64_t)step : place->number;
  return TUG_OK;
}

static tug_status find_spacing(netcdf_reader *reader, tug_trajectory_info *info, tug_error *error) {
  tug_frame_place places[3] = {
      {.number = 0}, {.number = info->frame_count > 1}, {.number = info->frame_count - 1}};
  for (int i = 0; i < 6; i++) {
    if (i == 3)
      reader->spacing = fmax(tug_decimal_time((float)(places[1].time - places[0].time)), 0);
    TUG_TRY(locate(reader, &places[i % 3], error));
  }
  info->has_times = places[0].time != 0 || places[2].time != 0;
  tug_trajectory_set_spacing(info, &places[0], &places[1], &places[2]);
  return TUG_OK;
}

static tug_status open_frames(const tug_input *input, void **state, tug_trajectory_info *info,
                              tug_error *error) {
  netcdf_reader *reader = *state = calloc(1, sizeof *reader);
  if (!reader)
    return TUG_NO_MEMORY(error);
  reader->input = input;
  uint8_t *data;
  int64_t bytes = input->bytes < MOST_HEADER_BYTES ? input->bytes : MOST_HEADER_BYTES;
  tug_status status = tug_input_load(input, 0, bytes, 4, &data, error);
  if (status == TUG_OK)
    status = parse_header(data, bytes, reader, error);
  free(data);
  TUG_TRY(status);
  TUG_TRY(check_variables(reader, error));
  const variable *v = reader->variables;
  int64_t recorded = input->bytes - reader->records_begin;
  *info = (tug_trajectory_info){.atom_count = (int32_t)(v[POSITIONS].count / 3),
                                .frame_count =
                                    v[POSITIONS].recorded ? recorded / reader->record_bytes : 1,
                                .has_velocities = v[VELOCITIES].count,
                                .has_forces = v[FORCES].count,
                                .concurrent = true};
  if (info->frame_count < 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the file has no whole frame");
  if (v[POSITIONS].recorded && recorded % reader->record_bytes)
    tug_note("%s: frame %" PRId64 " is truncated, and is left out", input->path, info->frame_count);
  return find_spacing(reader, info, error);
}

static tug_status read_frame(void *state, const tug_frame_place *place, tug_frame *frame,
                             tug_error *error) {
  const netcdf_reader *reader = state;
  float *arrays[] = {frame->xyz, frame->velocities, frame->forces};
  int64_t count = place->needed ? place->needed : frame->atom_count;
  for (quantity q = POSITIONS; q <= FORCES; q++) {
    const variable *v = &reader->variables[q];
    uint8_t *data = NULL;
    tug_status status = arrays[q]
                            ? tug_input_load(reader->input, offset_of(reader, v, place->number),
                                             3 * count * v->real_bytes, 0, &data, error)
                            : TUG_OK;
    if (data && status == TUG_OK)
      tug_be_vectors(data, v->real_bytes, (size_t)count, v->scale, arrays[q],
                     (size_t)frame->atom_count);
    free(data);
    TUG_TRY(status);
  }
  double lengths[3] = {0}, angles[3] = {90, 90, 90};
  TUG_TRY(read_few(reader, LENGTHS, place->number, lengths, error));
  TUG_TRY(read_few(reader, ANGLES, place->number, angles, error));
  return tug_cell_from_degrees(lengths, angles, frame->cell)
             ? TUG_OK
             : TUG_FAIL(error, TUG_ERROR_INPUT, "no cell has these lengths and angles");
}

static bool recognises(const tug_head *head) {
  return memcmp(head->text, "CDF", 3) == 0 && head->text[3] && strchr("\1\2\5", head->text[3]);
}

static const tug_frame_reader frame_reader = {open_frames, locate, read_frame, free};
const tug_format tug_netcdf_format = {"NetCDF", " nc ncdf netcdf ncrst ", recognises,
                                      .reader = &frame_reader};
