#include "hook/watch/view.h"

#include "hook/base/digest.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* In a larger system, the water is left out at first. */
enum { MOST_WITH_WATER = 5000 };
enum { ATOMS_MESSAGE = 1, POSITIONS_MESSAGE };

typedef struct atoms_head {
  uint32_t type, count, bond_count, spare;
} atoms_head;

typedef struct positions_head {
  uint32_t type, count;
  double number, step, time, cell[9], center[3], low[3], unit;
} positions_head;

static const double *as_points(tug_view *view) {
  tug_planar_to_points(view->frame.xyz, (size_t)view->frame.atom_count, view->points);
  return view->points;
}

static int32_t count_kind(const tug_source *source, uint8_t kind) {
  int32_t count = 0;
  for (int32_t id = 0; id < source->structure->atom_count; id++)
    count += (source->kinds[id] & kind) != 0;
  return count;
}

static void fill_wish(tug_view_wish *wish, const tug_source *source) {
  int32_t count = source->structure->atom_count, water = count_kind(source, TUG_KIND_WATER);
  if (!wish->select[0])
    snprintf(wish->select, sizeof wish->select, "%s",
             count > MOST_WITH_WATER && water && water < count ? "not water" : "all");
  if (!wish->center[0])
    snprintf(wish->center, sizeof wish->center, "%s",
             count_kind(source, TUG_KIND_POLYMER) ? "protein or nucleic" : "none");
}

static tug_status select_shown(tug_view *view, tug_source *source, tug_error *error) {
  int32_t selected = 0;
  TUG_TRY(tug_selection_evaluate(view->selection, source->structure, view->points, view->frame.cell,
                                 view->ids, &selected, error));
  view->count = 0;
  for (int32_t j = 0; j < selected; j++) {
    uint8_t kind = source->kinds[view->ids[j]];
    if (!view->wish.trace || !(kind & TUG_KIND_POLYMER) || (kind & TUG_KIND_TRACE))
      view->ids[view->count++] = view->ids[j];
  }
  return TUG_OK;
}

/* Only the molecules that are shown or centred are wrapped. */
static tug_status narrow(tug_view *view, const tug_structure *structure, tug_error *error) {
  bool *used = calloc((size_t)structure->atom_count, sizeof *used);
  if (!used)
    return TUG_NO_MEMORY(error);
  for (int32_t j = 0; j < view->count; j++)
    used[view->ids[j]] = true;
  for (int32_t j = 0; j < view->wrapping.center_count; j++)
    used[view->centered[j]] = true;
  tug_status status = tug_wrapping_narrow(&view->wrapping, structure, used, view->moved, error);
  free(used);
  return status;
}

/* With no atoms to centre, the cell stays where the first frame's atoms are. */
static tug_status choose_center(tug_view *view, tug_structure *structure, tug_error *error) {
  tug_wrapping *wrapping = &view->wrapping;
  tug_selection *center = NULL;
  tug_status status = tug_selection_parse(view->wish.center, &center, error);
  if (status == TUG_OK)
    status = tug_selection_evaluate(center, structure, view->points, view->frame.cell,
                                    view->centered, &wrapping->center_count, error);
  tug_selection_destroy(center);
  if (status != TUG_OK)
    tug_error_prefix(error, "the centre");
  wrapping->center_selection = wrapping->center_count ? view->centered : NULL;
  for (size_t i = 0; !wrapping->center_count && i < 3 * (size_t)structure->atom_count; i++)
    wrapping->center[i % 3] += view->points[i] / structure->atom_count;
  return status;
}

static tug_status prepare(tug_view *view, tug_source *source, tug_error *error) {
  tug_structure *structure = source->structure;
  TUG_TRY(tug_source_meet(source, as_points(view), view->frame.cell, error));
  fill_wish(&view->wish, source);
  TUG_TRY(tug_selection_parse(view->wish.select, &view->selection, error));
  TUG_TRY(select_shown(view, source, error));
  TUG_TRY(choose_center(view, structure, error));
  if (!tug_has_cell(view->frame.cell))
    return TUG_OK;
  view->wrapping.compound = structure->bond_count ? TUG_BY_FRAGMENT : TUG_BY_ATOM;
  if (!tug_selection_is_dynamic(view->selection))
    TUG_TRY(narrow(view, structure, error));
  return tug_wrapping_plan(&view->wrapping, structure, view->points, view->frame.cell, TUG_HOST,
                           &view->plan, error);
}

tug_status tug_view_create(tug_source *source, const tug_view_wish *wish, int64_t number,
                           tug_view **made, tug_error *error) {
  size_t count = (size_t)source->structure->atom_count;
  tug_view *view = calloc(1, sizeof *view);
  *made = NULL;
  if (!view)
    return TUG_NO_MEMORY(error);
  view->wish = *wish;
  view->frame = (tug_frame){(int32_t)count, .xyz = calloc(count, sizeof(float[3]))};
  view->points = calloc(count, sizeof(double[3]));
  view->ids = calloc(4 * count, sizeof(int32_t));
  view->positions.text = malloc(sizeof(positions_head) + sizeof(uint16_t[3]) * count);
  bool read = false;
  tug_status status = view->frame.xyz && view->points && view->ids && view->positions.text
                          ? tug_source_read(source, number, &view->frame, &read, error)
                          : TUG_NO_MEMORY(error);
  if (status == TUG_OK && read) {
    view->places = view->ids + count;
    view->centered = view->ids + 2 * count;
    view->moved = view->ids + 3 * count;
    status = prepare(view, source, error);
  }
  if (status == TUG_OK && read)
    *made = view;
  else
    tug_view_destroy(view);
  return status;
}

void tug_view_destroy(tug_view *view) {
  if (!view)
    return;
  tug_pbc_destroy(view->plan);
  tug_selection_destroy(view->selection);
  free(view->frame.xyz);
  free(view->points);
  free(view->ids);
  free(view->atoms.text);
  free(view->positions.text);
  free(view);
}

static uint32_t list_bonds(const tug_view *view, const tug_source *source, int32_t (*pairs)[2]) {
  const tug_structure *structure = source->structure;
  uint32_t count = 0;
  for (int64_t b = 0; b < structure->bond_count; b++) {
    pairs[count][0] = view->places[structure->bonds[2 * b]];
    pairs[count][1] = view->places[structure->bonds[2 * b + 1]];
    count += pairs[count][0] >= 0 && pairs[count][1] >= 0;
  }
  for (int32_t j = 0, last = -1; view->wish.trace && j < view->count; j++) {
    int32_t id = view->ids[j], before = last < 0 ? id : view->ids[last];
    if (!(source->kinds[id] & TUG_KIND_TRACE))
      continue;
    pairs[count][0] = last;
    pairs[count][1] = last = j;
    count += structure->residue[id] == structure->residue[before] + 1 &&
             structure->fragment[id] == structure->fragment[before];
  }
  return count;
}

static tug_status pack_atoms(tug_view *view, const tug_source *source, tug_error *error) {
  const tug_structure *structure = source->structure;
  size_t count = (size_t)view->count, id_bytes = sizeof(int32_t) * count;
  uint64_t digest = tug_digest(TUG_DIGEST_START, view->ids, id_bytes);
  if (digest == view->digest)
    return TUG_OK;
  free(view->atoms.text);
  char *start = view->atoms.text =
      malloc(sizeof(atoms_head) + id_bytes + count +
             sizeof(int32_t[2]) * ((size_t)structure->bond_count + count));
  if (!start)
    return TUG_NO_MEMORY(error);
  memset(view->places, -1, sizeof(int32_t) * (size_t)structure->atom_count);
  for (int32_t j = 0; j < view->count; j++)
    view->places[view->ids[j]] = j;
  int32_t(*pairs)[2] = mempcpy(start + sizeof(atoms_head), view->ids, id_bytes);
  atoms_head head = {ATOMS_MESSAGE, (uint32_t)count, list_bonds(view, source, pairs), 0};
  memcpy(start, &head, sizeof head);
  uint8_t *kinds = (uint8_t *)&pairs[head.bond_count];
  for (size_t j = 0; j < count; j++)
    kinds[j] = source->kinds[view->ids[j]];
  view->atoms.bytes = (size_t)((char *)kinds - start) + count;
  view->digest = digest;
  return TUG_OK;
}

static double center_along(const tug_view *view, const tug_structure *structure, int c) {
  const float *x = view->frame.xyz + (size_t)c * (size_t)structure->atom_count;
  double moment = 0, mass = 0;
  for (int32_t j = 0; j < view->wrapping.center_count; j++) {
    double own = fmax(structure->atoms[view->centered[j]].mass, DBL_EPSILON);
    moment += own * x[view->centered[j]];
    mass += own;
  }
  return mass > 0 ? moment / mass : view->wrapping.center[c];
}

/* Sixteen bits across the shown atoms are finer than any screen, and half of a float to send. */
static tug_status pack_positions(tug_view *view, const tug_structure *structure, int64_t number,
                                 tug_error *error) {
  const tug_frame *frame = &view->frame;
  size_t count = (size_t)view->count;
  positions_head head = {POSITIONS_MESSAGE,   (uint32_t)count, (double)number,
                         (double)frame->step, frame->time,     .unit = DBL_EPSILON};
  memcpy(head.cell, frame->cell, sizeof head.cell);
  bool finite = true;
  for (int c = 0; c < 3; c++) {
    const float *x = frame->xyz + (size_t)c * (size_t)frame->atom_count;
    float low = FLT_MAX, high = -FLT_MAX;
    for (size_t j = 0; j < count; j++) {
      float value = x[view->ids[j]];
      finite &= isfinite(value) != 0;
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
    head.low[c] = low;
    head.unit = fmax(head.unit, ((double)high - low) / UINT16_MAX);
    head.center[c] = center_along(view, structure, c);
  }
  if (!finite)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "some positions at step %.0f are not finite",
                    head.step);
  uint16_t *packed = mempcpy(view->positions.text, &head, sizeof head);
  for (size_t c = 0; c < 3; c++) {
    const float *x = frame->xyz + c * (size_t)frame->atom_count;
    double scale = 1 / head.unit, half = head.low[c] - head.unit / 2;
    for (size_t j = 0; j < count; j++)
      packed[3 * j + c] = (uint16_t)((x[view->ids[j]] - half) * scale);
  }
  view->positions.bytes = sizeof head + sizeof(uint16_t[3]) * count;
  return TUG_OK;
}

tug_status tug_view_take(tug_view *view, tug_source *source, int64_t number, tug_error *error) {
  bool read, dynamic = tug_selection_is_dynamic(view->selection);
  view->atoms.bytes = view->positions.bytes = 0;
  TUG_TRY(tug_source_read(source, number, &view->frame, &read, error));
  if (!read)
    return TUG_OK;
  if (view->plan)
    TUG_TRY(tug_wrapping_apply(view->plan, view->frame.xyz, view->frame.atom_count,
                               view->frame.cell, NULL, error));
  if (dynamic) {
    as_points(view);
    TUG_TRY(select_shown(view, source, error));
  }
  TUG_TRY(pack_positions(view, source->structure, number, error));
  return dynamic || !view->digest ? pack_atoms(view, source, error) : TUG_OK;
}
