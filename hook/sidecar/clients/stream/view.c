#include "hook/sidecar/clients/stream/view.h"

#include "hook/base/text.h"

/* In floats. Starting another copy takes about as long as moving this many over the bus. */
enum { WIDEST_COPIED_GAP = 32768 };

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

static tug_status find_needed(tug_stream_view *view, tug_error *error) {
  tug_structure *structure = view->structure;
  tug_wrapping *wrapping = &view->wrapping;
  size_t all = (size_t)structure->atom_count;
  bool joins = wrapping->compound != TUG_BY_ATOM || wrapping->center_selection;
  /* Bonds that are missing are derived from all positions of the first frame. */
  if (view->count == structure->atom_count || (joins && !(structure->has & TUG_HAS_BONDS)))
    return TUG_OK;
  if (joins)
    TUG_TRY(tug_wrapping_prepare(wrapping, structure, NULL, NULL, error));
  view->needed = calloc(all, sizeof *view->needed);
  view->moved = calloc(all, sizeof *view->moved);
  bool *used = view->needed && view->moved ? calloc(all, sizeof *used) : NULL;
  if (!used)
    return TUG_NO_MEMORY(error);
  for (int32_t j = 0; j < view->count; j++)
    used[view->ids[j]] = true;
  tug_status status = tug_wrapping_narrow(wrapping, structure, used, view->moved, error);
  for (int32_t id = 0; id < structure->atom_count; id++)
    if (used[id])
      view->needed[view->needed_count++] = id;
  free(used);
  return status;
}

tug_status tug_stream_view_create(tug_stream_view *view, const tug_stream_settings *settings,
                                  tug_structure *structure, tug_error *error) {
  view->structure = structure;
  view->wraps = settings->wrap.given;
  view->points = calloc((size_t)structure->atom_count, 3 * sizeof(double));
  if (!view->points)
    return TUG_NO_MEMORY(error);
  bool dynamic = false;
  TUG_TRY(tug_stream_is_dynamic(settings->select, &dynamic, error));
  TUG_TRY(dynamic
              ? prepare_changing(view, settings->select, error)
              : tug_select_strictly(settings->select, structure, &view->ids, &view->count, error));
  if (view->wraps)
    TUG_TRY(prepare_wrapping(view, &settings->wrap, error));
  /* A fit reads atoms of its own. */
  return dynamic || settings->fit ? TUG_OK : find_needed(view, error);
}

static void release_copies(tug_stream_view *view) {
  for (int i = 0; view->memory && i < 3; i++)
    view->memory->release(view->downloads[i], true);
  if (view->memory)
    view->memory->release(view->spare, false);
  view->downloads[0] = view->downloads[1] = view->downloads[2] = view->spare = NULL;
}

void tug_stream_view_destroy(tug_stream_view *view) {
  tug_pbc_destroy(view->plan);
  release_copies(view);
  tug_selection_destroy(view->changing);
  free((void *)view->wrapping.center_selection);
  free(view->points);
  free(view->ids);
  free(view->needed);
  free(view->moved);
}

/* Copies the snapshot's spans of one array into `*copy`, which it allocates the first time. */
static tug_status copy_spans(tug_stream_view *view, const tug_snapshot *snapshot, const float *from,
                             bool to_host, float **copy, tug_error *error) {
  const tug_memory *memory = snapshot->memory;
  size_t all = (size_t)view->structure->atom_count;
  if (!*copy)
    TUG_TRY(memory->allocate(3 * sizeof(float) * all, to_host, (void **)copy, error));
  size_t start = (size_t)snapshot->spans[0].first, end = start;
  for (size_t c = 0; c < 3; c++)
    for (int i = 0; i < snapshot->span_count; i++) {
      size_t first = (size_t)snapshot->spans[i].first + c * all;
      if (first - end > WIDEST_COPIED_GAP) {
        TUG_TRY(memory->copy(*copy + start, from + start, sizeof(float) * (end - start),
                             snapshot->stream, error));
        start = first;
      }
      end = first + (size_t)snapshot->spans[i].count;
    }
  return memory->copy(*copy + start, from + start, sizeof(float) * (end - start), snapshot->stream,
                      error);
}

/* It runs no kernel and no memset, since either would make the GPU switch between processes. */
static tug_status fetch(tug_stream_view *view, tug_snapshot *snapshot, tug_error *error) {
  const tug_memory *memory = snapshot->memory;
  if (memory->space == TUG_HOST && !snapshot->copy_first)
    return TUG_OK;
  float **arrays[] = {&snapshot->positions, &snapshot->velocities, &snapshot->forces};
  for (int i = 0; i < 3; i++) {
    if (!*arrays[i])
      continue;
    TUG_TRY(copy_spans(view, snapshot, *arrays[i], true, &view->downloads[i], error));
    *arrays[i] = view->downloads[i];
  }
  TUG_TRY(memory->finish(snapshot->stream, error));
  snapshot->memory = &tug_host_memory;
  snapshot->stream = NULL;
  snapshot->copy_first = false;
  return TUG_OK;
}

/* Atoms that are not needed stay at the origin, whether or not the frame happens to hold them. */
static const double *as_points(tug_stream_view *view, const float *planar) {
  size_t all = (size_t)view->structure->atom_count;
  for (size_t j = 0; j < (view->needed ? (size_t)view->needed_count : all); j++) {
    size_t id = view->needed ? (size_t)view->needed[j] : j;
    for (size_t c = 0; c < 3; c++)
      view->points[3 * id + c] = planar[id + c * all];
  }
  return view->points;
}

static tug_status wrap(tug_stream_view *view, const tug_snapshot *snapshot, tug_error *error) {
  /* A change of clients can change the frames' path. */
  if (!view->plan || view->plan_space != snapshot->memory->space) {
    tug_pbc_destroy(view->plan);
    view->plan = NULL;
    view->plan_space = snapshot->memory->space;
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
  /* A change of clients can move the ring to another space. */
  if (view->memory != snapshot->memory)
    release_copies(view);
  view->memory = snapshot->memory;
  if (snapshot->copy_first) {
    TUG_TRY(fetch(view, snapshot, error));
  } else if (view->wrapping.to_origin) {
    /* If this sidecar dies now, its successor takes the same frame from the ring. A second wrapping
     * does no harm, but a second move to the origin would. */
    TUG_TRY(copy_spans(view, snapshot, snapshot->positions, false, &view->spare, error));
    snapshot->positions = view->spare;
  }
  if (view->wraps)
    TUG_TRY(wrap(view, snapshot, error));
  TUG_TRY(fetch(view, snapshot, error));
  if (!view->changing)
    return TUG_OK;
  return tug_selection_evaluate(view->changing, view->structure,
                                as_points(view, snapshot->positions), snapshot->evaluation->cell,
                                view->ids, &view->count, error);
}
