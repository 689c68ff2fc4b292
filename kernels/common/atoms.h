/* Reading and writing an engine's arrays, whatever their layout. Strides and scales are filled in,
 * and the scales lead to angstrom, ps and kcal/mol. */
#ifndef TUG_KERNELS_COMMON_ATOMS_H
#define TUG_KERNELS_COMMON_ATOMS_H

#include "kernels/common/cell.h"

#include <mdtug/hook.h>

/* The arrays that stay unchanged between post and collect, so that a sidecar can read them. The
 * order is part of the protocol. */
enum { TUG_POSITIONS, TUG_CORRECTIONS, TUG_VELOCITIES, TUG_IMAGES, TUG_FIXED, TUG_ROLE_COUNT };

typedef struct tug_atoms {
  tug_array arrays[TUG_ROLE_COUNT];
  bool unwrapped; /* the positions already include the corrections and the images */
} tug_atoms;

TUG_INLINE int tug_role_width(int role) {
  return role == TUG_FIXED ? 1 : 3;
}

TUG_INLINE int tug_element_size(tug_type type) {
  return type == TUG_I8 ? 1 : type == TUG_I16 ? 2 : type == TUG_F32 || type == TUG_I32 ? 4 : 8;
}

/* Component c of slot j is at j + c * count. */
TUG_INLINE tug_array tug_atoms_planar(void *data, tug_type type, int32_t count) {
  tug_array array = {{NULL, NULL, NULL}, type, tug_element_size(type), 1};
  for (int c = 0; data && c < 3; c++)
    array.axis[c] = (char *)data + (ptrdiff_t)c * count * array.stride;
  return array;
}

/* Each case holds all its loads, so that a GPU thread has them in flight together. */
#define TUG_READ_AS(element)                                                                       \
  for (int c = 0; c < width; c++)                                                                  \
    value[c] = array->scale * (double)*(const element *)((const char *)array->axis[c] + offset);   \
  break

/* An absent array reads as zeros. */
TUG_ALWAYS_INLINE void tug_atoms_read(const tug_array *array, int32_t slot, int width,
                                      double *value) {
  ptrdiff_t offset = (ptrdiff_t)slot * array->stride;
  switch (array->axis[0] ? (int)array->type : 0) {
  case TUG_F64:
    TUG_READ_AS(double);
  case TUG_F32:
    TUG_READ_AS(float);
  case TUG_I64:
    TUG_READ_AS(int64_t);
  case TUG_I32:
    TUG_READ_AS(int32_t);
  case TUG_I16:
    TUG_READ_AS(int16_t);
  case TUG_I8:
    TUG_READ_AS(int8_t);
  default:
    for (int c = 0; c < width; c++)
      value[c] = 0;
  }
}

/* On a GPU the engine's other streams may be adding to the same array. */
TUG_INLINE void tug_atoms_add(const tug_array *array, int32_t slot, const double value[3]) {
  double per_unit = 1 / array->scale;
  for (int c = 0; c < 3; c++) {
    char *at = (char *)array->axis[c] + (ptrdiff_t)slot * array->stride;
    double stored = value[c] * per_unit;
#ifdef __CUDA_ARCH__
    if (array->type == TUG_F64)
      atomicAdd((double *)at, stored);
    else if (array->type == TUG_F32)
      atomicAdd((float *)at, (float)stored);
    else
      atomicAdd((unsigned long long *)at, (unsigned long long)llrint(stored));
#else
    if (array->type == TUG_F64)
      *(double *)at += stored;
    else if (array->type == TUG_F32)
      *(float *)at += (float)stored;
    else
      *(uint64_t *)at += (uint64_t)llrint(stored);
#endif
  }
}

/* The unwrapped position x, and the image counts n in it: x = wrapped + H n. */
TUG_ALWAYS_INLINE void tug_atoms_position(const tug_atoms *atoms, int32_t slot,
                                          const double cell[9], double x[3], double n[3]) {
  tug_atoms_read(&atoms->arrays[TUG_POSITIONS], slot, 3, x);
  tug_atoms_read(&atoms->arrays[TUG_IMAGES], slot, 3, n);
  if (atoms->unwrapped)
    return;
  double correction[3];
  tug_atoms_read(&atoms->arrays[TUG_CORRECTIONS], slot, 3, correction);
  for (int c = 0; c < 3; c++)
    x[c] += correction[c];
  tug_cell_shift(cell, n, x);
}

TUG_INLINE bool tug_atoms_fixed(const tug_atoms *atoms, int32_t slot) {
  double flag;
  tug_atoms_read(&atoms->arrays[TUG_FIXED], slot, 1, &flag);
  return flag != 0;
}

/* The id in a slot, or -1 if it lies outside [0, atom_count), as a padding slot's may. */
TUG_INLINE int32_t tug_atoms_id(const tug_array *ids, int32_t slot, int32_t atom_count) {
  double id = slot;
  if (ids->axis[0])
    tug_atoms_read(ids, slot, 1, &id);
  return id >= 0 && id < atom_count ? (int32_t)id : -1;
}

/* Entry j of a planar buffer of `count` vectors. */
TUG_INLINE void tug_planar_put(double *buffer, int32_t count, int32_t j, const double value[3]) {
  for (int c = 0; c < 3; c++)
    buffer[j + (ptrdiff_t)c * count] = value[c];
}

TUG_INLINE void tug_planar_get(const double *buffer, int32_t count, int32_t j, double value[3]) {
  for (int c = 0; c < 3; c++)
    value[c] = buffer[j + (ptrdiff_t)c * count];
}

/* Stores an atom's fields as entry j of whichever buffers are not NULL. */
TUG_ALWAYS_INLINE void tug_atoms_copy(const tug_atoms *atoms, int32_t slot, const double cell[9],
                                      int32_t count, int32_t j, double *positions,
                                      double *velocities, int32_t *images) {
  double x[3], n[3];
  tug_atoms_position(atoms, slot, cell, x, n);
  if (positions)
    tug_planar_put(positions, count, j, x);
  for (int c = 0; images && c < 3; c++)
    images[j + (ptrdiff_t)c * count] = (int32_t)n[c];
  if (velocities) {
    tug_atoms_read(&atoms->arrays[TUG_VELOCITIES], slot, 3, x);
    tug_planar_put(velocities, count, j, x);
  }
}

TUG_INLINE void tug_total_force(const tug_atoms *atoms, const tug_array forces[3], int32_t slot,
                                double total[3]) {
  double part[3];
  bool fixed = tug_atoms_fixed(atoms, slot);
  total[0] = total[1] = total[2] = 0;
  for (int i = 0; i < 3 && !fixed; i++) {
    tug_atoms_read(&forces[i], slot, 3, part);
    for (int c = 0; c < 3; c++)
      total[c] += part[c];
  }
}

#endif
