/* Creating and destroying a hook, and its shareable host memory. */
#include "hook/core/hook_state.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void tug_hook_log(const tug_hook *hook, const char *format, ...) {
  char line[700];
  int used = snprintf(line, sizeof line, "mdtug hook '%s': ", hook->name);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line + used, sizeof line - (size_t)used, format, arguments);
  va_end(arguments);
  if (hook->options.log)
    hook->options.log(hook->options.log_user, line);
  else
    fprintf(stderr, "%s\n", line);
}

static tug_status adopt_options(const tug_hook_options *given, tug_hook_options *options,
                                tug_error *error) {
  TUG_TRY(tug_struct_adopt(options, sizeof *options,
                           TUG_SIZE_THROUGH(tug_hook_options, energies_user), given,
                           "tug_hook_options", error));
  if (options->atom_count < 1 || options->atom_count > TUG_MAX_ATOMS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "atom_count is %d, not from 1 to %d",
                    options->atom_count, TUG_MAX_ATOMS);
  if (options->domain_count < 0 || options->domain_count > TUG_MAX_DOMAINS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "domain_count is %d, not from 1 to %d",
                    options->domain_count, TUG_MAX_DOMAINS);
  options->domain_count += !options->domain_count;
  double *units[] = {&options->length_unit, &options->energy_unit, &options->time_unit};
  for (int i = 0; i < 3; i++) {
    if (!isfinite(*units[i]) || *units[i] < 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "a unit is %g; it must be positive", *units[i]);
    *units[i] += *units[i] == 0;
  }
  if (!isfinite(options->wait_s))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "wait_s must be finite");
  return TUG_OK;
}

/* `mdtug run` names the simulation, and has it wait for the sidecar, whatever the engine asked. */
static void adopt_environment(tug_hook_options *options) {
  const char *name = getenv("MDTUG_SIMULATION"), *wait = getenv("MDTUG_WAIT");
  if (name && *name)
    options->name = name;
  if (wait)
    options->wait_s = fmax(options->wait_s, (double)strtol(wait, NULL, 10));
}

static tug_status start(tug_hook *hook, const tug_hook_options *options, tug_error *error) {
  TUG_TRY(adopt_options(options, &hook->options, error));
  adopt_environment(&hook->options);
  TUG_TRY(tug_folder_claim(hook->options.name, &hook->folder, error));
  snprintf(hook->name, sizeof hook->name, "%s", hook->options.name);
  TUG_TRY(tug_topology_publish(hook, error));
  return tug_service_start(hook, error);
}

tug_status tug_hook_create(const tug_hook_options *options, tug_hook **created, tug_error *error) {
  *created = NULL;
  tug_hook *hook = calloc(1, sizeof *hook);
  if (!hook)
    return TUG_NO_MEMORY(error);
  hook->folder.lock = hook->wakeup = -1;
  hook->process = getpid();
  hook->step = INT64_MIN;
  pthread_mutex_init(&hook->mutex, NULL);
  tug_status status = start(hook, options, error);
  if (status == TUG_OK)
    *created = hook;
  else
    tug_hook_destroy(hook);
  return status;
}

void tug_hook_destroy(tug_hook *hook) {
  /* A forked child has none of the threads, and must leave its parent's files alone. */
  if (!hook || hook->process != getpid())
    return;
  tug_step_require_between(hook, "tug_hook_destroy", NULL);
  tug_lifecycle_end(hook);
  tug_service_stop(hook);
  while (hook->allocations)
    tug_hook_free(hook, hook->allocations->block.base);
  tug_block_destroy(&hook->folder, &hook->state);
  tug_block_destroy(&hook->folder, &hook->topology);
  tug_folder_leave(&hook->folder);
  pthread_mutex_destroy(&hook->mutex);
  free(hook->listed);
  free(hook);
}

tug_status tug_hook_alloc(tug_hook *hook, size_t bytes, void **memory, tug_error *error) {
  *memory = NULL;
  tug_allocation *allocation = malloc(sizeof *allocation);
  if (!allocation)
    return TUG_NO_MEMORY(error);
  tug_status status = tug_block_create(&hook->folder, TUG_HOST, bytes ? bytes : 1, false,
                                       &allocation->block, error);
  if (status != TUG_OK) {
    free(allocation);
    return status;
  }
  allocation->next = hook->allocations;
  hook->allocations = allocation;
  *memory = allocation->block.base;
  return TUG_OK;
}

void tug_hook_free(tug_hook *hook, void *memory) {
  tug_allocation **link = &hook->allocations;
  while (*link && (*link)->block.base != memory)
    link = &(*link)->next;
  tug_allocation *allocation = *link;
  if (!allocation)
    return;
  *link = allocation->next;
  tug_block_destroy(&hook->folder, &allocation->block);
  free(allocation);
}

bool tug_hook_owns(const tug_hook *hook, const void *start, size_t bytes, tug_handle *handle) {
  for (const tug_allocation *a = hook->allocations; a; a = a->next)
    if (tug_block_part(&a->block, start, bytes, handle))
      return true;
  return false;
}
