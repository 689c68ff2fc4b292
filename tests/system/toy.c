#include "tests/system/toy.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if TUG_CUDA
#include <cuda_runtime_api.h>
#endif

enum { DECOY_BYTES = 4096 };

static char log_text[1 << 14];
static pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;

static void keep_line(void *user, const char *line) {
  (void)user;
  pthread_mutex_lock(&log_mutex);
  size_t used = strlen(log_text);
  snprintf(log_text + used, sizeof log_text - used, "%s\n", line);
  pthread_mutex_unlock(&log_mutex);
}

const char *toy_log(void) {
  static char copy[sizeof log_text];
  pthread_mutex_lock(&log_mutex);
  memcpy(copy, log_text, sizeof copy);
  pthread_mutex_unlock(&log_mutex);
  return copy;
}

static void *zeroed(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory)
    abort();
  return memory;
}

static char *allocate(toy *engine, toy_domain *domain, size_t bytes) {
  void *memory = NULL;
  size_t skip = engine->layout == TOY_OPENMM ? DECOY_BYTES : 0;
#if TUG_CUDA
  if (test_space == TUG_CUDA_DEVICE && engine->layout == TOY_PRIVATE)
    assert_int_equal(cudaMallocAsync(&memory, bytes, NULL), cudaSuccess);
#endif
  if (test_space == TUG_HOST && engine->layout != TOY_PRIVATE)
    assert_ok(tug_hook_alloc(engine->hook, skip + bytes, &memory, &test_error));
  if (!memory)
    memory = test_upload(NULL, skip + bytes);
  domain->blocks[domain->block_count++] = memory;
  return (char *)memory + skip;
}

static void release(toy *engine, toy_domain *domain) {
  while (domain->block_count) {
    void *memory = domain->blocks[--domain->block_count];
    if (test_space != TUG_HOST || engine->layout == TOY_PRIVATE)
      test_release(memory);
    else if (engine->hook)
      tug_hook_free(engine->hook, memory);
  }
}

static int32_t size_of(tug_type type) {
  return type == TUG_I8 ? 1 : type == TUG_I16 ? 2 : type == TUG_F32 || type == TUG_I32 ? 4 : 8;
}

/* A width of 0 is planar; 1 is a scalar. */
static tug_array make(toy *engine, toy_domain *domain, tug_type type, int32_t width, double scale) {
  int32_t size = size_of(type);
  tug_array array = {.type = type, .stride = size * (width ? width : 1), .scale = scale};
  for (int c = 0; c < (width == 1 ? 1 : 3); c++)
    array.axis[c] = width && c
                        ? (char *)array.axis[0] + (ptrdiff_t)c * size
                        : allocate(engine, domain, (size_t)engine->count * (size_t)array.stride);
  return array;
}

static void lay_out(toy *engine, int32_t index) {
  toy_domain *domain = &engine->domains[index];
  tug_domain *a = &domain->arrays;
  *a = (tug_domain){.size = sizeof *a,
                    .space = test_space,
                    .stream = a->stream,
                    .count = a->count,
                    .capacity = engine->count};
  bool namd = engine->layout == TOY_NAMD, openmm = engine->layout == TOY_OPENMM;
  a->positions = make(engine, domain, openmm ? TUG_F32 : TUG_F64, namd ? 0 : openmm ? 4 : 3, 1);
  a->velocities = make(engine, domain, TUG_F64, namd ? 0 : 4, 1);
  a->images = make(engine, domain,
                   namd     ? TUG_I8
                   : openmm ? TUG_I32
                            : TUG_I16,
                   3, namd || openmm ? -1 : 1);
  a->ids = make(engine, domain, openmm ? TUG_I32 : TUG_I64, 1, 1);
  a->fixed = make(engine, domain, namd ? TUG_I32 : TUG_I8, 1, 1);
  if (openmm)
    a->position_corrections = make(engine, domain, TUG_F32, 4, 1);
  for (int i = 0; i < (namd ? 3 : 1); i++)
    a->forces[i] = make(engine, domain, openmm ? TUG_I64 : TUG_F64, namd || openmm ? 0 : 3,
                        openmm ? 0x1p-32 : 1);
  assert_ok(tug_hook_set_domain(engine->hook, index, a, &test_error));
}

/* Writes one axis from `values`, or reads it into them. */
static void transfer(const tug_array *array, int c, int32_t count, double *values, bool write) {
  if (!array->axis[c] || !count)
    return;
  size_t span = (size_t)(count - 1) * (size_t)array->stride + (size_t)size_of(array->type);
  char *bytes = zeroed(span, 1);
  test_download(bytes, array->axis[c], span);
  for (int32_t slot = 0; slot < count; slot++) {
    void *at = bytes + (ptrdiff_t)slot * array->stride;
    double value = values[slot] / array->scale;
    if (!write)
      values[slot] =
          array->scale * (array->type == TUG_I64 ? (double)*(int64_t *)at : *(double *)at);
    else if (array->type == TUG_F64)
      *(double *)at = value;
    else if (array->type == TUG_F32)
      *(float *)at = (float)value;
    else
      memcpy(at, &(int64_t){llround(value)}, (size_t)size_of(array->type)); /* little-endian */
  }
  if (write)
    test_write(array->axis[c], bytes, span);
  free(bytes);
}

static double own_force(const toy *engine, const toy_atom *atom, int array, int c) {
  static const double shares[] = {0.5, 0.375, 0.125};
  return atom->own[c] * (engine->layout == TOY_NAMD ? shares[array] : 1) * engine->length_unit /
         engine->energy_unit;
}

static void write_domain(toy *engine, toy_domain *domain) {
  tug_domain *a = &domain->arrays;
  const tug_array *arrays[TOY_ARRAYS] = {&a->positions,  &a->position_corrections,
                                         &a->velocities, &a->images,
                                         &a->ids,        &a->fixed,
                                         &a->forces[0],  &a->forces[1],
                                         &a->forces[2]};
  size_t count = (size_t)a->count;
  double *values = zeroed(TOY_ARRAYS * count, sizeof(double));
  for (int c = 0; c < 3; c++) {
    for (size_t slot = 0; slot < count; slot++) {
      const toy_atom *atom = &engine->atoms[domain->ids[slot]];
      double x = atom->x[c] / engine->length_unit;
      const double row[TOY_ARRAYS] = {x,
                                      x - (float)x,
                                      atom->v[c] / engine->length_unit,
                                      atom->images[c],
                                      domain->ids[slot],
                                      atom->fixed,
                                      own_force(engine, atom, 0, c),
                                      own_force(engine, atom, 1, c),
                                      own_force(engine, atom, 2, c)};
      for (size_t i = 0; i < TOY_ARRAYS; i++)
        values[slot + i * count] = row[i];
    }
    for (size_t i = 0; i < TOY_ARRAYS; i++)
      transfer(arrays[i], c, a->count, &values[i * count], true);
  }
  free(values);
}

static void read_bias(toy *engine, toy_domain *domain) {
  double *values = zeroed((size_t)domain->arrays.count, sizeof(double));
  for (int c = 0; c < 3; c++) {
    transfer(&domain->arrays.forces[0], c, domain->arrays.count, values, false);
    for (int32_t slot = 0; slot < domain->arrays.count; slot++) {
      toy_atom *atom = &engine->atoms[domain->ids[slot]];
      atom->bias[c] = (values[slot] - own_force(engine, atom, 0, c)) * engine->energy_unit /
                      engine->length_unit;
    }
  }
  free(values);
}

void toy_shuffle(toy *engine) {
  for (int32_t d = 0; d < engine->domain_count; d++)
    engine->domains[d].arrays.count = 0;
  for (int32_t id = 0; id < engine->count; id++) {
    toy_domain *domain =
        &engine->domains[(int)test_uniform(&engine->seed, 0, engine->domain_count)];
    int32_t last = domain->arrays.count++, slot = (int32_t)test_uniform(&engine->seed, 0, last + 1);
    domain->ids[last] = domain->ids[slot];
    domain->ids[slot] = id;
  }
  for (int32_t d = 0; d < engine->domain_count; d++)
    assert_ok(tug_hook_reorder(engine->hook, d, engine->domains[d].arrays.count, &test_error));
}

void toy_lose_atom(toy *engine, int32_t id) {
  for (int d = 0; d < engine->domain_count; d++) {
    toy_domain *domain = &engine->domains[d];
    for (int32_t slot = 0; slot < domain->arrays.count; slot++)
      domain->ids[slot] += domain->ids[slot] == id;
    assert_ok(tug_hook_reorder(engine->hook, d, domain->arrays.count, &test_error));
  }
}

void toy_reallocate(toy *engine) {
  for (int32_t d = 0; d < engine->domain_count; d++) {
    toy_domain old = engine->domains[d];
    engine->domains[d].block_count = 0;
    lay_out(engine, d);
    release(engine, &old);
  }
}

static void create_hook(toy *engine) {
  size_t count = (size_t)engine->count, bond_count = 0;
  int32_t *bonds = zeroed(2 * count, sizeof(int32_t)), *resids = zeroed(count, sizeof(int32_t));
  const char **names = (const char **)zeroed(count, sizeof(char *));
  for (int32_t id = 0; id < engine->count; id++) {
    names[id] = id % 3 == 0 ? "A" : id % 3 == 1 ? "B" : "C";
    resids[id] = id / 3 + 1;
    bonds[2 * bond_count] = id - 1;
    bonds[2 * bond_count + 1] = id;
    bond_count += id % 3 != 0;
  }
  tug_topology topology = {.size = sizeof topology,
                           .masses = engine->masses,
                           .charges = engine->charges,
                           .bonds = bonds,
                           .bond_count = (int64_t)bond_count,
                           .resids = resids,
                           .names = names};
  tug_hook_options options = {.size = sizeof options,
                              .name = "toy",
                              .atom_count = engine->count,
                              .domain_count = engine->domain_count,
                              .topology = &topology,
                              .length_unit = engine->length_unit,
                              .energy_unit = engine->energy_unit,
                              .wait_s = engine->wait_s,
                              .flags = TUG_WHOLE_MOLECULES,
                              .log = keep_line};
  assert_ok(tug_hook_create(&options, &engine->hook, &test_error));
  free(bonds);
  free(resids);
  free((void *)names);
}

void toy_start(toy *engine) {
  size_t count = (size_t)engine->count;
  log_text[0] = 0;
  engine->seed = 2024;
  engine->domain_count += !engine->domain_count;
  engine->length_unit = engine->layout == TOY_OPENMM ? 10 : 1;
  engine->energy_unit = engine->layout == TOY_OPENMM ? 1 / 4.184 : 1;
  memcpy(engine->cell, (double[9]){20, 0, 0, 10, 16, 0, 0, 0, 30}, sizeof engine->cell);
  engine->atoms = zeroed(count, sizeof(toy_atom));
  engine->masses = zeroed(count, sizeof(double));
  engine->charges = zeroed(count, sizeof(double));
  for (size_t id = 0; id < count; id++) {
    engine->masses[id] = test_uniform(&engine->seed, 1, 16);
    engine->charges[id] = test_uniform(&engine->seed, -1, 1);
    for (int c = 0; c < 3; c++)
      engine->atoms[id].x[c] = test_uniform(&engine->seed, 4, 7);
  }
  create_hook(engine);
  for (int32_t d = 0; d < engine->domain_count; d++) {
    engine->domains[d].ids = zeroed(count, sizeof(int32_t));
#if TUG_CUDA
    if (test_space == TUG_CUDA_DEVICE)
      assert_int_equal(cudaStreamCreateWithFlags((cudaStream_t *)&engine->domains[d].arrays.stream,
                                                 cudaStreamNonBlocking),
                       cudaSuccess);
#endif
    lay_out(engine, d);
  }
  toy_shuffle(engine);
}

void toy_stop(toy *engine) {
  tug_hook_destroy(engine->hook);
  engine->hook = NULL;
  for (int32_t d = 0; d < engine->domain_count; d++) {
    release(engine, &engine->domains[d]);
    free(engine->domains[d].ids);
#if TUG_CUDA
    if (engine->domains[d].arrays.stream)
      cudaStreamDestroy(engine->domains[d].arrays.stream);
#endif
  }
  free(engine->atoms);
  free(engine->masses);
  free(engine->charges);
  *engine = (toy){0};
}

void toy_move(toy *engine) {
  for (toy_atom *atom = engine->atoms; atom < engine->atoms + engine->count; atom++)
    for (int k = 0; k < 3; k++) {
      atom->x[k] += test_uniform(&engine->seed, -0.1, 0.1);
      atom->v[k] = test_uniform(&engine->seed, -5, 5);
      atom->own[k] = test_uniform(&engine->seed, -9, 9);
      double images = floor(test_uniform(&engine->seed, -2, 3));
      for (int c = 0; c < 3; c++)
        atom->x[c] -= (images - atom->images[k]) * engine->cell[3 * k + c];
      atom->images[k] = images;
    }
}

void toy_unwrapped(const toy *engine, int32_t id, double x[3]) {
  const toy_atom *atom = &engine->atoms[id];
  for (int c = 0; c < 3; c++)
    x[c] = atom->x[c] + atom->images[0] * engine->cell[c] + atom->images[1] * engine->cell[3 + c] +
           atom->images[2] * engine->cell[6 + c];
}

static tug_status run(toy *engine, int64_t first, int count, uint32_t flags) {
  for (int32_t d = 0; d < engine->domain_count; d++)
    write_domain(engine, &engine->domains[d]);
  tug_bias *result = &engine->result;
  *result = (tug_bias){.size = sizeof *result};
  tug_status status = TUG_OK;
  for (int i = 0; i < count && status == TUG_OK; i++) {
    tug_step step = {.size = sizeof step,
                     .step = first + i,
                     .time = 0.002 * (double)(first + i),
                     .dt = 0.002,
                     .flags = flags};
    for (int j = 0; j < 9; j++)
      step.cell[j] = engine->cell[j] / engine->length_unit;
    status = tug_hook_post(engine->hook, &step, &test_error);
    for (int tries = 0; engine->slow && !tug_hook_has_reply(engine->hook); tries++) {
      assert_true(tries < 60000);
      usleep(1000);
    }
    if (status == TUG_OK)
      status = tug_hook_collect(engine->hook, i == count - 1 ? result : NULL, &test_error);
  }
  result->energy *= engine->energy_unit;
  for (int i = 0; i < 9; i++)
    result->virial[i] *= engine->energy_unit;
  for (int c = 0; c < 3; c++)
    result->net_force[c] *= engine->energy_unit / engine->length_unit;
  for (int32_t d = 0; d < engine->domain_count; d++)
    read_bias(engine, &engine->domains[d]);
  return status;
}

tug_status toy_evaluate(toy *engine, int64_t step, uint32_t flags) {
  return run(engine, step, 1, flags);
}

tug_status toy_run_ahead(toy *engine, int64_t first_step, int count) {
  return run(engine, first_step, count, 0);
}
