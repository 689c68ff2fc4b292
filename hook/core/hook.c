/* Creating and destroying a hook, and giving it the engine's arrays. */
#include "hook/core/domain.h"
#include "hook/core/lifecycle.h"
#include "hook/core/process.h"
#include "hook/core/service.h"
#include "hook/core/step.h"
#include "hook/core/topology.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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
  if (options->domain_count == 0)
    options->domain_count = 1;
  double *units[] = {&options->length_unit, &options->energy_unit, &options->time_unit};
  for (int i = 0; i < 3; i++) {
    if (!isfinite(*units[i]) || *units[i] < 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "a unit is %g; it must be positive", *units[i]);
    if (*units[i] == 0)
      *units[i] = 1;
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

/* In a notebook, the holder of the name is usually what an earlier run of the same cell left. */
static tug_status claim_name(tug_hook *hook, tug_error *error) {
  const char *name = hook->options.name;
  tug_status status = tug_folder_claim(name, &hook->folder, error);
  if (status == TUG_ERROR_INPUT && name && tug_process_has_name(name))
    return TUG_FAIL(error, status,
                    "a simulation named '%s' is already running in this same process; end that one "
                    "first (in Python, `del` its Simulation or Context, or close its Hook), or "
                    "choose another name",
                    name);
  return status;
}

static tug_status start(tug_hook *hook, tug_error *error) {
  TUG_TRY(claim_name(hook, error));
  snprintf(hook->name, sizeof hook->name, "%s", hook->options.name);
  tug_process_add(hook);
  TUG_TRY(tug_topology_publish(hook, error));
  return tug_service_start(hook, error);
}

tug_status tug_hook_create(const tug_hook_options *options, tug_hook **created, tug_error *error) {
  *created = NULL;
  tug_hook_options adopted;
  TUG_TRY(adopt_options(options, &adopted, error));
  adopt_environment(&adopted);
  tug_hook *hook = calloc(1, sizeof *hook);
  if (!hook)
    return TUG_NO_MEMORY(error);
  hook->options = adopted;
  hook->wait_s = adopted.wait_s;
  hook->folder.lock = hook->wakeup = -1;
  hook->folder.process = getpid();
  hook->step = INT64_MIN;
  pthread_mutex_init(&hook->mutex, NULL);
  tug_log_open(&hook->log, hook->name, &hook->options);
  tug_status status = start(hook, error);
  if (status == TUG_OK)
    *created = hook;
  else
    tug_hook_destroy(hook);
  return status;
}

void tug_hook_destroy(tug_hook *hook) {
  /* A forked child has none of the threads, and must leave its parent's files alone. */
  if (!hook || tug_folder_is_inherited(&hook->folder))
    return;
  tug_step_require_between(hook, "tug_hook_destroy", NULL);
  tug_lifecycle_end(hook);
  tug_service_stop(hook);
  tug_process_remove(hook);
  while (hook->allocations)
    tug_hook_free(hook, hook->allocations->block.base);
  tug_block_destroy(&hook->folder, &hook->client_state);
  tug_block_destroy(&hook->folder, &hook->topology);
  tug_folder_leave(&hook->folder);
  tug_log_close(&hook->log);
  pthread_mutex_destroy(&hook->mutex);
  free(hook->listed);
  free(hook);
}

static tug_status check_call(tug_hook *hook, const char *call, int32_t index, tug_error *error) {
  if (index < 0 || index >= hook->options.domain_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: there is no domain %d, of %d", call, index,
                    hook->options.domain_count);
  return tug_step_require_between(hook, call, error);
}

tug_status tug_hook_set_domain(tug_hook *hook, int32_t index, const tug_domain *domain,
                               tug_error *error) {
  TUG_TRY(check_call(hook, __func__, index, error));
  if (hook->prepared)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s came between a prepare and its post", __func__);
  tug_engine_domain adopted;
  tug_status status = tug_domain_adopt(hook, index, domain, &adopted, error);
  if (status != TUG_OK) {
    tug_error_prefix(error, "domain %d", index);
    return status;
  }
  if (hook->attachment) {
    TUG_TRY(tug_lifecycle_recall_arrays(hook, error));
    hook->attachment->domains[index].located = false;
  }
  hook->released_count -= hook->domains[index].released;
  hook->domains[index] = adopted;
  tug_domain_describe_all(hook);
  return TUG_OK;
}

void tug_hook_release_domains(tug_hook *hook) {
  if (tug_folder_is_inherited(&hook->folder))
    return;
  tug_step_require_between(hook, __func__, NULL);
  hook->prepared = false;
  hook->released_count = 0;
  for (int32_t d = 0; d < hook->options.domain_count; d++)
    hook->released_count += hook->domains[d].released = hook->domains[d].set;
  tug_lifecycle_release(hook);
}

tug_status tug_hook_reorder(tug_hook *hook, int32_t index, int32_t count, tug_error *error) {
  TUG_TRY(check_call(hook, __func__, index, error));
  tug_engine_domain *domain = &hook->domains[index];
  if (count < 0 || count > domain->capacity)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "domain %d has room for %d atoms, not %d; call tug_hook_set_domain", index,
                    domain->capacity, count);
  domain->count = count;
  if (hook->attachment)
    hook->attachment->domains[index].located = false;
  return TUG_OK;
}
