#include "hook/cli/preload.h"

#include "hook/sidecar/clients/client.h"

#include <dlfcn.h>
#include <limits.h>
#include <unistd.h>

/* Set only from one run to the next: the user's own LD_PRELOAD, which the programs that we start
 * should get. */
static const char SAVED[] = "MDTUG_OWN_PRELOAD";

static const char *home_of(void *library, const char *symbol) {
  Dl_info about;
  void *address = library ? dlsym(library, symbol) : NULL;
  return address && dladdr(address, &about) && !strpbrk(about.dli_fname, " :") ? about.dli_fname
                                                                               : NULL;
}

/* Alone in a new namespace, the library shows which runtime it would choose. */
static void run_again(const char *library, char *const *command_line) {
  const char *own = getenv("LD_PRELOAD");
  void *alone = dlmopen(LM_ID_NEWLM, library, RTLD_LAZY);
  const char *runtime = home_of(alone, "__cxa_throw"), *unwinder = home_of(alone, "_Unwind_Resume");
  char program[PATH_MAX], *list = NULL;
  if (!runtime || !unwinder || !realpath("/proc/self/exe", program) ||
      asprintf(&list, "%s:%s:%s", own ? own : "", runtime, unwinder) < 0)
    return;
  setenv(SAVED, own ? own : "", 1);
  setenv("LD_PRELOAD", list, 1);
  free(list);
  execv(program, command_line);
}

static void try_library(const tug_client_type *type, const void *settings,
                        char *const *command_line) {
  const char *library = type->library && !getenv(SAVED) ? type->library(settings) : NULL;
  if (library && !dlopen(library, RTLD_NOW) && strstr(dlerror(), ": version `"))
    run_again(library, command_line);
}

static bool has_type(const tug_config *config, const tug_client_type *type) {
  for (int i = 0; i < config->client_count; i++)
    if (config->clients[i].type == type)
      return true;
  return false;
}

void tug_preload(const tug_config *config, bool live, char *const *command_line) {
  for (int i = 0; i < config->client_count; i++)
    try_library(config->clients[i].type, config->clients[i].settings, command_line);
  for (const tug_client_type *const *type = tug_client_types; live && *type; type++)
    if (!has_type(config, *type))
      try_library(*type, NULL, command_line);
  const char *own = getenv(SAVED);
  if (own)
    setenv("LD_PRELOAD", own, 1);
  unsetenv(SAVED);
}
