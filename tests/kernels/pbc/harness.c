#include "tests/kernels/pbc/harness.h"

#include "kernels/pbc/math/slots.h"

#include <stdlib.h>
#include <string.h>

void *zeros(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory)
    abort();
  return memory;
}

void *copy_of(const void *memory, size_t count, size_t size) {
  return memcpy(zeros(count, size), memory, count * size);
}

subject subject_create(tug_pbc_options options) {
  subject made = {.count = options.atom_count, .has_center = options.center_selection};
  options.size = sizeof options;
  options.space = test_space;
  assert_ok(tug_pbc_create(&options, &made.plan, &test_error));
  options.space = TUG_HOST;
  if (test_space != TUG_HOST)
    assert_ok(tug_pbc_create(&options, &made.twin, &test_error));
  return made;
}

void subject_destroy(subject *tested) {
  tug_pbc_destroy(tested->plan);
  tug_pbc_destroy(tested->twin);
}

/* One block holds the centre, then room for four 8-byte numbers a slot for the positions, again
 * for the images, and then the ids. */
enum { HEAD_BYTES = 32, VECTOR_BYTES = 32 };

static tug_array vectors_at(char *start, tug_type type, bool interleaved, size_t count) {
  int32_t size = type == TUG_I8                       ? 1
                 : type == TUG_I16                    ? 2
                 : type == TUG_I32 || type == TUG_F32 ? 4
                                                      : 8;
  size_t apart = (size_t)size * (interleaved ? 1 : count);
  return (tug_array){
      {start, start + apart, start + 2 * apart}, type, interleaved ? 4 * size : size, 0};
}

static tug_pbc_frame frame_in(char *block, const subject *tested, const storage *how,
                              const double cell[9]) {
  size_t count = (size_t)tested->count, part = VECTOR_BYTES * count;
  tug_pbc_frame frame = {.size = sizeof frame, .center = tested->has_center ? (void *)block : NULL};
  memcpy(frame.cell, cell, sizeof frame.cell);
  block += HEAD_BYTES;
  frame.positions = vectors_at(block, how->single ? TUG_F32 : TUG_F64, how->interleaved, count);
  if (how->images)
    frame.images = vectors_at(block + part, how->image_type, how->interleaved, count);
  frame.images.scale = how->image_scale;
  if (how->ids)
    frame.ids = (tug_array){.axis = {block + 2 * part}, .type = TUG_I32};
  return frame;
}

void subject_apply(subject *tested, const storage *how, const double cell[9], point *x) {
  size_t bytes = HEAD_BYTES + (2 * (size_t)VECTOR_BYTES + sizeof(int32_t)) * (size_t)tested->count;
  char *block = zeros(bytes, 1), *result = zeros(bytes, 1);
  tug_pbc_frame frame = frame_in(block, tested, how, cell);
  for (int32_t slot = 0; slot < tested->count; slot++) {
    int32_t id = how->ids ? how->ids[slot] : slot;
    tug_slot_store(&frame.positions, how->single, slot, x[id]);
    if (how->images)
      assert_true(tug_slot_count(&frame.images, slot, how->images[id]));
    if (how->ids)
      ((int32_t *)frame.ids.axis[0])[slot] = id;
  }

  char *memory = test_upload(block, bytes);
  tug_pbc_frame there = frame_in(memory, tested, how, cell);
  assert_ok(tug_pbc_apply(tested->plan, &there, &test_error));
  test_download(result, memory, bytes);
  test_release(memory);
  if (tested->twin) {
    assert_ok(tug_pbc_apply(tested->twin, &frame, &test_error));
    assert_true(memcmp(result, block, bytes) == 0);
  }

  frame = frame_in(result, tested, how, cell);
  memcpy(tested->center, result, sizeof tested->center);
  for (int32_t slot = 0; slot < tested->count; slot++) {
    int32_t id = how->ids ? how->ids[slot] : slot;
    tug_slot_load(&frame.positions, how->single, slot, x[id]);
    for (int c = 0; how->images && c < 3; c++)
      how->images[id][c] = tug_slot_integer(&frame.images, c, slot);
  }
  free(block);
  free(result);
}

subject apply_once(tug_pbc_options options, const double cell[9], point *x) {
  subject tested = subject_create(options);
  subject_apply(&tested, &(storage){0}, cell, x);
  subject_destroy(&tested);
  return tested;
}
