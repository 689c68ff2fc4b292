#include "hook/watch/source.h"

#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/gromacs/index.h"
#include "hook/molecule/select/select.h"

#include <stdlib.h>
#include <string.h>

void tug_bulletin_post(tug_bulletin *bulletin, tug_message_text *message) {
  pthread_mutex_lock(&bulletin->lock);
  free(bulletin->latest.text);
  bulletin->latest = *message;
  bulletin->serial++;
  pthread_mutex_unlock(&bulletin->lock);
}

bool tug_bulletin_take(tug_bulletin *bulletin, int64_t *serial, tug_message_text *copy) {
  pthread_mutex_lock(&bulletin->lock);
  bool fresh = bulletin->serial != *serial && bulletin->latest.text;
  *copy = (tug_message_text){fresh ? strdup(bulletin->latest.text) : NULL, bulletin->latest.bytes};
  *serial = bulletin->serial;
  pthread_mutex_unlock(&bulletin->lock);
  return copy->text;
}

void tug_source_start(tug_source *source, const char *name, const tug_watch_options *options) {
  *source = (tug_source){.options = options,
                         .status.lock = PTHREAD_MUTEX_INITIALIZER,
                         .profiles.lock = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
  snprintf(source->name, sizeof source->name, "%s", name);
}

void tug_source_forget_structure(tug_source *source) {
  tug_shared_frames_close(&source->frames);
  tug_structure_destroy(source->structure);
  free(source->kinds);
  source->structure = NULL;
  source->kinds = NULL;
  source->generation++;
}

void tug_source_end(tug_source *source) {
  tug_source_forget_structure(source);
  tug_sequence_close(source->sequence);
  free(source->places);
  free(source->status.latest.text);
  free(source->profiles.latest.text);
}

tug_status tug_source_open_stored(tug_source *source, tug_error *error) {
  const tug_watch_options *options = source->options;
  tug_sequence_info info;
  TUG_TRY(tug_structure_read(options->structure, &source->structure, error));
  if (options->index)
    TUG_TRY(tug_structure_read_index(source->structure, options->index, error));
  TUG_TRY(tug_sequence_open(&options->frames, &source->sequence, &info, error));
  TUG_TRY(tug_sequence_meet(source->sequence, source->structure, options->structure, error));
  source->places = calloc((size_t)info.chosen.frame_count, sizeof *source->places);
  if (!source->places)
    return TUG_NO_MEMORY(error);
  for (; source->place_count < info.chosen.frame_count; source->place_count++)
    TUG_TRY(
        tug_sequence_next(source->sequence, false, &source->places[source->place_count], error));
  source->generation++;
  return TUG_OK;
}

tug_status tug_source_read(tug_source *source, int64_t number, tug_frame *frame, bool *read,
                           tug_error *error) {
  *read = source->sequence || tug_shared_frames_read(&source->frames, frame);
  return source->sequence
             ? tug_sequence_load(source->sequence, &source->places[number], frame, error)
             : TUG_OK;
}

static uint8_t element_kind(const char *element) {
  static const char LETTERS[] = "HCNOSP";
  const char *found = element[0] && !element[1] ? strchr(LETTERS, element[0]) : NULL;
  return !element[0] ? 0 : found ? (uint8_t)(found - LETTERS + 1) : TUG_KIND_ELEMENT;
}

/* A structure with no names has none of these kinds. */
static void mark(tug_source *source, const char *selection, uint8_t kind) {
  int32_t *ids = NULL, count = 0;
  if (tug_select(selection, source->structure, NULL, NULL, &ids, &count, NULL) == TUG_OK)
    for (int32_t j = 0; j < count; j++)
      source->kinds[ids[j]] |= kind;
  free(ids);
}

tug_status tug_source_meet(tug_source *source, const double *points, const double cell[9],
                           tug_error *error) {
  tug_structure *structure = source->structure;
  if (source->kinds)
    return TUG_OK;
  source->kinds = calloc((size_t)structure->atom_count, 1);
  if (!source->kinds)
    return TUG_NO_MEMORY(error);
  tug_structure_need_elements(structure, NULL);
  tug_structure_need_bonds(structure, points, cell, NULL);
  for (int32_t id = 0; id < structure->atom_count; id++)
    source->kinds[id] = element_kind(structure->atoms[id].element);
  mark(source, "protein or nucleic", TUG_KIND_POLYMER);
  mark(source, "(protein and name CA) or (nucleic and name P)", TUG_KIND_TRACE);
  mark(source, "water", TUG_KIND_WATER);
  return TUG_OK;
}
