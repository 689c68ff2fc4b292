#include "hook/sidecar/clients/stream/view.h"

#include "hook/base/text.h"

static tug_status prepare_wrapping(tug_stream_view *view, const tug_wrap_settings *s,
                                   tug_error *error) {
  tug_wrapping *wrapping = &view->wrapping;
  *wrapping = (tug_wrapping){.compound = s->compound, .shape = s->cell, .to_origin = s->to_origin};
  if (s->compound != TUG_BY_ATOM && !(view->structure->has & (TUG_HAS_NAMES | TUG_HAS_BONDS)))
    return TUG_FAIL(
        error, TUG_ERROR_INPUT,
        "wrapping by %s needs names or bonds, and the engine gave none; set 'structure'",
        tug_compound_names[s->compound]);
  if (tug_parse_vector(s->center, wrapping->center, NULL) == TUG_OK)
    return TUG_OK;
  int32_t *ids = NULL;
  TUG_TRY(tug_select_strictly(s->center, view->structure, &ids, &wrapping->center_count, error));
  wrapping->center_selection = ids;
  return TUG_OK;
}

/* A selection that cannot be evaluated is to fail now, before the simulation is touched. */
static tug_status prepare_changing(tug_stream_view *view, const char *text, tug_error *error) {
  tug_structure *structure = view->structure;
  size_t atom_count = (size_t)structure->atom_count;
  view->ids = malloc(sizeof(int32_t) * atom_count);
  if (!view->ids)
    return TUG_NO_MEMORY(error);
  TUG_TRY(tug_selection_parse(text, &view->changing, error));
  if (!(structure->has & TUG_HAS_BONDS))
    return TUG_OK; /* they would be guessed from the made-up positions */
  for (size_t i = 0; i < 3 * atom_count; i++)
    view->points[i] = i % 3 ? 0 : (double)i;
  const double cell[9] = {3 * (double)atom_count, 0, 0, 0, 100, 0, 0, 0, 100};
  return tug_selection_evaluate(view->changing, structure, view->points, cell, view->ids,
                                &view->count, error);
}

tug_status tug_stream_view_create(tug_stream_view *view, const tug_stream_settings *settings,
                                  tug_structure *structure, tug_error *error) {
  view->structure = structure;
  view->wraps = settings->wrap.given;
  view->points = malloc(3 * sizeof(double) * (size_t)structure->atom_count);
  if (!view->points)
    return TUG_NO_MEMORY(error);
  bool dynamic = false;
  TUG_TRY(tug_stream_is_dynamic(settings->select, &dynamic, error));
  TUG_TRY(dynamic
              ? prepare_changing(view, settings->select, error)
              : tug_select_strictly(settings->select, structure, &view->ids, &view->count, error));
  return view->wraps ? prepare_wrapping(view, &settings->wrap, error) : TUG_OK;
}

void tug_stream_view_destroy(tug_stream_view *view) {
  tug_pbc_destroy(view->plan);
  for (int i = 0; i < 3; i++)
    if (view->downloads[i])
      view->memory->release(view->downloads[i], true);
  tug_selection_destroy(view->changing);
  free((void *)view->wrapping.center_selection);
  free(view->points);
  free(view->ids);
}

static tug_status fetch(tug_stream_view *view, tug_snapshot *snapshot, tug_error *error) {
  if (snapshot->memory->space == TUG_HOST)
    return TUG_OK;
  const tug_memory *memory = view->memory = snapshot->memory;
  size_t bytes = 3 * sizeof(float) * (size_t)view->structure->atom_count;
  float **arrays[] = {&snapshot->positions, &snapshot->velocities, &snapshot->forces};
  for (int i = 0; i < 3; i++) {
    if (!*arrays[i])
      continue;
    if (!view->downloads[i])
      TUG_TRY(memory->allocate(bytes, true, (void **)&view->downloads[i], error));
    TUG_TRY(memory->copy(view->downloads[i], *arrays[i], bytes, snapshot->stream, error));
    *arrays[i] = view->downloads[i];
  }
  snapshot->memory = &tug_host_memory;
  return memory->finish(snapshot->stream, error);
}

static const double *as_points(tug_stream_view *view, const float *planar) {
  size_t count = (size_t)view->structure->atom_count;
  for (size_t j = 0; j < count; j++)
    for (size_t c = 0; c < 3; c++)
      view->points[3 * j + c] = planar[j + c * count];
  return view->points;
}

static tug_status wrap(tug_stream_view *view, const tug_snapshot *snapshot, tug_error *error) {
  if (!view->plan) {
    tug_snapshot host = *snapshot;
    TUG_TRY(fetch(view, &host, error));
    TUG_TRY(tug_wrapping_plan(&view->wrapping, view->structure, as_points(view, host.positions),
                              snapshot->evaluation->cell, snapshot->memory->space, &view->plan,
                              error));
  }
  return tug_wrapping_apply(view->plan, snapshot->positions, view->structure->atom_count,
                            snapshot->evaluation->cell, snapshot->stream, error);
}

tug_status tug_stream_view_take(tug_stream_view *view, tug_snapshot *snapshot, tug_error *error) {
  if (view->wraps)
    TUG_TRY(wrap(view, snapshot, error));
  TUG_TRY(fetch(view, snapshot, error));
  if (!view->changing)
    return TUG_OK;
  return tug_selection_evaluate(view->changing, view->structure,
                                as_points(view, snapshot->positions), snapshot->evaluation->cell,
                                view->ids, &view->count, error);
}
