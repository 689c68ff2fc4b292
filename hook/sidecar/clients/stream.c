/* Streams frames to files, wrapping them in place first, on the GPU if that is where they are. */
#include "hook/base/log.h"
#include "hook/base/text.h"
#include "hook/molecule/select.h"
#include "hook/molecule/wrapping.h"
#include "hook/sidecar/clients/stream_files.h"

enum { LIVE_INTERVAL = 100 };

typedef struct wrap_settings {
  bool given, to_origin;
  int compound, cell;
  const char *center;
} wrap_settings;

typedef struct settings {
  const char *select, *dcd, *xyz;
  int64_t every;
  wrap_settings wrap;
} settings;

static const tug_key wrap_keys[] = {
    {"compound", TUG_KEY_CHOICE, offsetof(wrap_settings, compound), .choices = tug_compound_names},
    {"center", TUG_KEY_TEXT, offsetof(wrap_settings, center), .fallback = "0, 0, 0"},
    {"cell", TUG_KEY_CHOICE, offsetof(wrap_settings, cell), .choices = tug_shape_names},
    {"to_origin", TUG_KEY_SWITCH, .offset = offsetof(wrap_settings, to_origin)},
    {0}};

#define AT(member) .offset = offsetof(settings, member)
static const tug_key keys[] = {{"type", TUG_KEY_OTHER, .required = true},
                               {"select", TUG_KEY_TEXT, AT(select), .fallback = "all"},
                               {"every", TUG_KEY_INTEGER, AT(every), .least = 1},
                               {"wrap", TUG_KEY_SECTION, AT(wrap), .keys = wrap_keys},
                               {"dcd", TUG_KEY_OUTPUT, AT(dcd)},
                               {"xyz", TUG_KEY_OUTPUT, AT(xyz)},
                               {0}};

typedef struct stream {
  tug_structure *structure;
  tug_selection *changing; /* NULL if the selection does not depend on positions */
  int32_t *ids, count;
  tug_wrapping wrapping;
  tug_pbc *plan;
  const tug_memory *memory;
  float *download; /* a frame from the GPU */
  double *points;  /* a frame as selections take it */
  tug_stream_files files;
  bool warned_empty;
} stream;

static tug_status is_dynamic(const char *text, bool *dynamic, tug_error *error) {
  tug_selection *selection = NULL;
  TUG_TRY(tug_selection_parse(text, &selection, error));
  *dynamic = tug_selection_is_dynamic(selection);
  tug_selection_destroy(selection);
  return TUG_OK;
}

static tug_status validate(const void *given, tug_error *error) {
  const settings *s = given;
  bool dynamic = false;
  double point[3];
  if (!s->dcd && !s->xyz)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it has no output; give 'dcd' or 'xyz'");
  TUG_TRY(is_dynamic(s->select, &dynamic, error));
  if (dynamic && s->dcd)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the selection depends on positions, so its atom count changes from frame to "
                    "frame, and a DCD's cannot; write 'xyz' instead");
  if (!s->wrap.given || tug_parse_vector(s->wrap.center, point, NULL) == TUG_OK)
    return TUG_OK;
  TUG_TRY(is_dynamic(s->wrap.center, &dynamic, error));
  if (dynamic)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the centre selection must not depend on positions");
  return TUG_OK;
}

static tug_status prepare_wrapping(stream *self, const wrap_settings *s, tug_error *error) {
  tug_wrapping *wrapping = &self->wrapping;
  *wrapping = (tug_wrapping){.compound = s->compound, .shape = s->cell, .to_origin = s->to_origin};
  if (s->compound != TUG_BY_ATOM && !(self->structure->has & (TUG_HAS_NAMES | TUG_HAS_BONDS)))
    return TUG_FAIL(
        error, TUG_ERROR_INPUT,
        "wrapping by %s needs names or bonds, and the engine gave none; set 'structure'",
        tug_compound_names[s->compound]);
  if (tug_parse_vector(s->center, wrapping->center, NULL) == TUG_OK)
    return TUG_OK;
  int32_t *ids = NULL;
  TUG_TRY(tug_select_strictly(s->center, self->structure, &ids, &wrapping->center_count, error));
  wrapping->center_selection = ids;
  return TUG_OK;
}

/* A selection that cannot be evaluated is to fail now, before the simulation is touched. */
static tug_status prepare_changing(stream *self, const char *text, tug_error *error) {
  tug_structure *structure = self->structure;
  size_t atom_count = (size_t)structure->atom_count;
  if (!(self->ids = malloc(sizeof(int32_t) * atom_count)))
    return TUG_NO_MEMORY(error);
  TUG_TRY(tug_selection_parse(text, &self->changing, error));
  if (!(structure->has & TUG_HAS_BONDS))
    return TUG_OK; /* they would be guessed from the made-up positions */
  for (size_t i = 0; i < 3 * atom_count; i++)
    self->points[i] = i % 3 ? 0 : (double)i;
  const double cell[9] = {3 * (double)atom_count, 0, 0, 0, 100, 0, 0, 0, 100};
  return tug_selection_evaluate(self->changing, structure, self->points, cell, self->ids,
                                &self->count, error);
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  const settings *s = client->settings;
  stream *self = client->self = calloc(1, sizeof *self);
  if (!self || !(self->points = malloc(3 * sizeof(double) * (size_t)run->structure->atom_count)))
    return TUG_NO_MEMORY(error);
  self->structure = run->structure;
  client->pacing.paces[0] = (tug_pace){s->every ? s->every : run->stride ? 1 : LIVE_INTERVAL, true};
  bool dynamic = false;
  TUG_TRY(is_dynamic(s->select, &dynamic, error));
  if (dynamic) {
    TUG_TRY(prepare_changing(self, s->select, error));
  } else {
    TUG_TRY(tug_select_strictly(s->select, run->structure, &self->ids, &self->count, error));
    tug_note("%s: %d atoms", client->label, self->count);
  }
  return s->wrap.given ? prepare_wrapping(self, &s->wrap, error) : TUG_OK;
}

static tug_status start(tug_client *client, const tug_run *run, tug_error *error) {
  const settings *s = client->settings;
  stream *self = client->self;
  return tug_stream_files_open(&self->files, client, run, s->dcd, s->xyz, self->count, error);
}

static tug_status fetch(stream *self, const tug_frame *frame, const float **host,
                        tug_error *error) {
  size_t bytes = 3 * sizeof(float) * (size_t)self->structure->atom_count;
  *host = frame->positions;
  if (frame->memory->space == TUG_HOST)
    return TUG_OK;
  self->memory = frame->memory;
  if (!self->download)
    TUG_TRY(frame->memory->allocate(bytes, true, (void **)&self->download, error));
  *host = self->download;
  TUG_TRY(frame->memory->copy(self->download, frame->positions, bytes, frame->stream, error));
  return frame->memory->finish(frame->stream, error);
}

static const double *as_points(stream *self, const float *planar) {
  size_t count = (size_t)self->structure->atom_count;
  for (size_t j = 0; j < count; j++)
    for (size_t c = 0; c < 3; c++)
      self->points[3 * j + c] = planar[j + c * count];
  return self->points;
}

static tug_status wrap(stream *self, const tug_frame *frame, tug_error *error) {
  if (!self->plan) {
    const float *host;
    TUG_TRY(fetch(self, frame, &host, error));
    TUG_TRY(tug_wrapping_plan(&self->wrapping, self->structure, as_points(self, host),
                              frame->event->cell, frame->memory->space, &self->plan, error));
  }
  tug_pbc_frame target = {
      .size = sizeof target,
      .stream = frame->stream,
      .positions = tug_atoms_planar(frame->positions, TUG_F32, self->structure->atom_count)};
  memcpy(target.cell, frame->event->cell, sizeof target.cell);
  return tug_pbc_apply(self->plan, &target, error);
}

static tug_status observe(tug_client *client, const tug_frame *frame, tug_error *error) {
  const settings *s = client->settings;
  stream *self = client->self;
  if (s->wrap.given)
    TUG_TRY(wrap(self, frame, error));
  const float *host;
  TUG_TRY(fetch(self, frame, &host, error));
  if (self->changing)
    TUG_TRY(tug_selection_evaluate(self->changing, self->structure, as_points(self, host),
                                   frame->event->cell, self->ids, &self->count, error));
  if (!self->count && !self->warned_empty)
    tug_note("warning: %s: the selection is empty at step %lld", client->label,
             (long long)frame->event->step);
  self->warned_empty |= !self->count;
  return tug_stream_files_write(&self->files, frame->event, host, self->ids, self->count, error);
}

static tug_status stop(tug_client *client, tug_error *error) {
  return tug_stream_files_finish(&((stream *)client->self)->files, error);
}

static void destroy(tug_client *client) {
  stream *self = client->self;
  if (!self)
    return;
  tug_stream_files_close(&self->files);
  tug_pbc_destroy(self->plan);
  if (self->download)
    self->memory->release(self->download, true);
  tug_selection_destroy(self->changing);
  free((void *)self->wrapping.center_selection);
  free(self->points);
  free(self->ids);
  free(self);
}

const tug_client_type tug_stream_client = {.name = "stream",
                                           .keys = keys,
                                           .settings_size = sizeof(settings),
                                           .quick = true,
                                           .validate = validate,
                                           .create = create,
                                           .start = start,
                                           .observe = observe,
                                           .stop = stop,
                                           .destroy = destroy};
