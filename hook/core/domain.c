#include "hook/core/domain.h"

#include "hook/core/allocation.h"

#include <string.h>

enum {
  REAL = 1 << TUG_F64 | 1 << TUG_F32,
  FORCE = REAL | 1 << TUG_I64,
  INTEGER = 1 << TUG_I64 | 1 << TUG_I32 | 1 << TUG_I16 | 1 << TUG_I8
};

typedef struct array_rule {
  const char *name;
  const tug_array *given;
  tug_array *adopted;
  int width;
  unsigned types;
  double unit;
} array_rule;

size_t tug_array_span(const tug_array *array, int32_t capacity) {
  return capacity ? (size_t)(capacity - 1) * (size_t)array->stride + tug_element_size(array->type)
                  : 0;
}

static tug_status adopt_array(const array_rule *rule, tug_error *error) {
  tug_array array = *rule->given;
  if (!array.axis[0])
    return TUG_OK;
  if (array.type < TUG_F64 || array.type > TUG_I8 || !(rule->types & 1U << array.type))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "type %d is not allowed here", array.type);
  int size = tug_element_size(array.type);
  array.stride = array.stride ? array.stride : size;
  if (array.stride < size || array.stride % size)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the stride, %d, is no multiple of the type's %d bytes",
                    array.stride, size);
  for (int c = 0; c < rule->width; c++)
    if (!array.axis[c] || (uintptr_t)array.axis[c] % (unsigned)size)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "axis[%d] is NULL or misaligned", c);
  if (!isfinite(array.scale))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the scale is not finite");
  array.scale = (array.scale != 0 ? array.scale : 1) * rule->unit;
  *rule->adopted = array;
  return TUG_OK;
}

/* Finds out whether a sidecar could map the array; on a GPU, also that it is there and in bounds.
 */
static tug_status inspect(const tug_hook *hook, const array_rule *rule, int32_t capacity,
                          tug_gpu_range *range, tug_error *error) {
  const tug_array *array = rule->adopted;
  size_t span = array->axis[0] ? tug_array_span(array, capacity) : 0;
  bool exportable = true;
  for (int c = 0; c < rule->width && array->axis[0]; c++) {
    tug_handle unused;
    if (hook->gpu)
      TUG_TRY(hook->gpu->probe(array->axis[c], span, range, error));
    exportable &=
        hook->gpu ? range->exportable : tug_allocation_find(hook, array->axis[c], span, &unused);
  }
  range->exportable = exportable;
  return TUG_OK;
}

static tug_status adopt_arrays(const tug_hook *hook, const tug_domain *given,
                               tug_engine_domain *domain, tug_error *error) {
  double length = hook->options.length_unit, force = hook->options.energy_unit / length;
  tug_array *arrays = domain->atoms.arrays;
  const tug_array *added = given->added_forces.axis[0] ? &given->added_forces : &given->forces[0];
  /* The first rows are in the order of the roles. */
  const array_rule rules[] = {
      {"positions", &given->positions, &arrays[TUG_POSITIONS], 3, REAL, length},
      {"position_corrections", &given->position_corrections, &arrays[TUG_CORRECTIONS], 3, REAL,
       length},
      {"velocities", &given->velocities, &arrays[TUG_VELOCITIES], 3, REAL,
       length / hook->options.time_unit},
      {"images", &given->images, &arrays[TUG_IMAGES], 3, INTEGER, 1},
      {"fixed", &given->fixed, &arrays[TUG_FIXED], 1, INTEGER, 1},
      {"ids", &given->ids, &domain->ids, 1, INTEGER, 1},
      {"forces[0]", &given->forces[0], &domain->forces[0], 3, FORCE, force},
      {"forces[1]", &given->forces[1], &domain->forces[1], 3, FORCE, force},
      {"forces[2]", &given->forces[2], &domain->forces[2], 3, FORCE, force},
      {"added_forces", added, &domain->added_forces, 3, FORCE, force}};
  for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
    tug_gpu_range range = {0};
    tug_status status = adopt_array(&rules[i], error);
    if (status == TUG_OK)
      status = inspect(hook, &rules[i], domain->capacity, &range, error);
    if (status != TUG_OK) {
      tug_error_prefix(error, "%s", rules[i].name);
      return status;
    }
    if (i == TUG_POSITIONS)
      domain->gpu = range;
    if (i < TUG_ROLE_COUNT)
      domain->exportable[i] = range.exportable;
  }
  return TUG_OK;
}

static tug_status choose_space(tug_hook *hook, tug_space space, tug_error *error) {
  if (space != TUG_HOST && space != TUG_CUDA_DEVICE)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "space %d is unknown", space);
  for (int32_t d = 0; d < hook->options.domain_count; d++)
    if (hook->domains[d].set && hook->memory->space != space)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "all domains must stay in one space");
  hook->gpu = NULL;
  if (space != TUG_HOST)
    TUG_TRY(tug_gpu_get(&hook->gpu, error));
  hook->kernels = tug_exchange_kernels_of(space);
  return tug_memory_of(space, &hook->memory, error);
}

static uint32_t fields_of(const tug_engine_domain *domain) {
  const tug_array *arrays = domain->atoms.arrays;
  return TUG_FIELD_POSITIONS | (arrays[TUG_VELOCITIES].axis[0] ? TUG_FIELD_VELOCITIES : 0) |
         (arrays[TUG_IMAGES].axis[0] ? TUG_FIELD_IMAGES : 0) |
         (domain->forces[0].axis[0] ? TUG_FIELD_TOTALS : 0) |
         (domain->added_forces.axis[0] ? TUG_FIELD_BIAS : 0);
}

tug_status tug_domain_adopt(tug_hook *hook, int32_t index, const tug_domain *from,
                            tug_engine_domain *domain, tug_error *error) {
  tug_domain given;
  TUG_TRY(tug_struct_adopt(&given, sizeof given, TUG_SIZE_THROUGH(tug_domain, fixed), from,
                           "tug_domain", error));
  *domain = (tug_engine_domain){.set = true,
                                .count = given.count,
                                .capacity = given.capacity ? given.capacity : given.count,
                                .stream = given.stream};
  if (domain->count < 0 || domain->count > domain->capacity)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "count is %d, and capacity %d", given.count,
                    given.capacity);
  if (!given.positions.axis[0])
    return TUG_FAIL(error, TUG_ERROR_INPUT, "positions are missing");
  if (!given.ids.axis[0] && hook->options.domain_count > 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "with several domains, each needs ids");
  TUG_TRY(choose_space(hook, given.space, error));
  TUG_TRY(adopt_arrays(hook, &given, domain, error));
  const tug_engine_domain *old = &hook->domains[index];
  if (old->released && memcmp(old->gpu.uuid, domain->gpu.uuid, sizeof old->gpu.uuid) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a released domain must come back on the same GPU");
  if (old->set && (fields_of(old) != fields_of(domain) ||
                   (!old->released && old->gpu.context != domain->gpu.context)))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "a reallocated domain must keep its kinds of array, and its CUDA context");
  return TUG_OK;
}

void tug_domain_describe_all(tug_hook *hook) {
  const tug_gpu_range *first = &hook->domains[0].gpu;
  tug_description description = {.atom_count = hook->options.atom_count,
                                 .domain_count = hook->options.domain_count,
                                 .space = hook->memory->space,
                                 .fields = ~0U,
                                 .flags = TUG_ENGINE_EXPORTABLE | (first->mps ? TUG_ENGINE_MPS : 0),
                                 .topology = hook->topology.handle};
  memcpy(description.gpu_uuid, first->uuid, sizeof first->uuid);
  description.flags |= TUG_ENGINE_SUMS | TUG_ENGINE_SPANS;
  if (hook->options.flags & TUG_WHOLE_MOLECULES)
    description.flags |= TUG_ENGINE_WHOLE;
  bool complete = true, any_fixed = false;
  for (int32_t d = 0; d < description.domain_count; d++) {
    const tug_engine_domain *domain = &hook->domains[d];
    complete &= domain->set;
    any_fixed |= domain->atoms.arrays[TUG_FIXED].axis[0] != NULL;
    description.fields &= fields_of(domain);
    if (domain->gpu.context != first->context)
      description.flags |= TUG_ENGINE_SEVERAL_GPUS;
    for (int role = 0; role < TUG_ROLE_COUNT; role++)
      if (!domain->exportable[role])
        description.flags &= ~(uint32_t)TUG_ENGINE_EXPORTABLE;
  }
  description.fields |=
      (any_fixed ? TUG_FIELD_FIXED : 0) | (hook->options.energies ? TUG_FIELD_ENERGIES : 0);
  pthread_mutex_lock(&hook->mutex);
  hook->description = description;
  hook->described = complete;
  pthread_mutex_unlock(&hook->mutex);
}
