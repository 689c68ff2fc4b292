#include "ipc/frames.h"

static size_t vectors_in(uint32_t fields) {
  return 1 + (fields & TUG_FIELD_VELOCITIES ? 1 : 0) + (fields & TUG_FIELD_TOTALS ? 1 : 0);
}

static size_t vectors_before(const tug_plan *plan, uint32_t stream) {
  size_t vectors = 0;
  for (uint32_t s = 0; s < stream; s++)
    vectors += TUG_FRAME_RING * vectors_in(plan->frame_fields[s]);
  return vectors;
}

size_t tug_frames_bytes(const tug_plan *plan, int32_t atom_count) {
  return 3 * sizeof(float) * (size_t)atom_count * vectors_before(plan, plan->stream_count);
}

tug_frame_view tug_frames_view(const tug_plan *plan, int32_t atom_count, void *snapshots,
                               uint32_t stream, uint32_t count) {
  uint32_t fields = plan->frame_fields[stream];
  size_t floats = 3 * (size_t)atom_count;
  size_t index = vectors_before(plan, stream) + count % TUG_FRAME_RING * vectors_in(fields);
  float *first = (float *)snapshots + floats * index;
  return (tug_frame_view){first, fields & TUG_FIELD_VELOCITIES ? first + floats : NULL,
                          fields & TUG_FIELD_TOTALS ? first + floats * (vectors_in(fields) - 1)
                                                    : NULL};
}

bool tug_frames_spans_are_valid(const tug_plan *plan, int32_t atom_count) {
  for (int s = 0; s < TUG_MAX_STREAMS; s++) {
    const tug_span *spans = plan->frame_spans[s];
    for (int32_t i = 0, end = 0; i < TUG_MAX_SPANS && spans[i].count; i++) {
      if (spans[i].first < end || spans[i].count < 0 ||
          spans[i].count > atom_count - spans[i].first)
        return false;
      end = spans[i].first + spans[i].count;
    }
  }
  return true;
}

int tug_frames_spans(const tug_plan *plan, int32_t atom_count, uint32_t stream,
                     tug_span spans[TUG_MAX_SPANS]) {
  int count = 0;
  for (; count < TUG_MAX_SPANS && plan->frame_spans[stream][count].count; count++)
    spans[count] = plan->frame_spans[stream][count];
  if (!count)
    spans[count++] = (tug_span){0, atom_count};
  return count;
}

int32_t tug_frames_ranges(const tug_plan *plan, int32_t atom_count, uint32_t streams,
                          int32_t *ranges) {
  tug_span spans[TUG_MAX_STREAMS * TUG_MAX_SPANS];
  int count = 0;
  for (uint32_t s = 0; s < plan->stream_count; s++)
    if (streams & 1U << s)
      count += tug_frames_spans(plan, atom_count, s, spans + count);
  /* By insertion, since qsort may allocate, and this runs within a step. */
  for (int i = 1; i < count; i++)
    for (int j = i; j && spans[j].first < spans[j - 1].first; j--) {
      tug_span earlier = spans[j];
      spans[j] = spans[j - 1];
      spans[j - 1] = earlier;
    }
  int32_t used = 0;
  for (int i = 0; i < count; i++) {
    int32_t end = spans[i].first + spans[i].count;
    if (!used || spans[i].first > ranges[used - 1]) {
      ranges[used++] = spans[i].first;
      ranges[used++] = end;
    } else if (end > ranges[used - 1]) {
      ranges[used - 1] = end;
    }
  }
  return used && ranges[1] - ranges[0] < atom_count ? used / 2 : 0;
}
