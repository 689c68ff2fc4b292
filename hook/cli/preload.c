#include "hook/cli/preload.h"

#include "hook/sidecar/clients/client.h"

#include <dlfcn.h>
#include <limits.h>
#include <sys/wait.h>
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
static void print_runtime(const char *library, int to) {
  if (dlopen(library, RTLD_NOW) || !strstr(dlerror(), ": version `"))
    return;
  void *alone = dlmopen(LM_ID_NEWLM, library, RTLD_LAZY);
  const char *runtime = home_of(alone, "__cxa_throw"), *unwinder = home_of(alone, "_Unwind_Resume");
  if (runtime && unwinder)
    dprintf(to, "%s:%s", runtime, unwinder);
}

/* A child does the loading, since a library may change the process: OpenMP's pins it to a core
 * under OMP_PROC_BIND, which an engine that we start would inherit. */
static void find_runtime(const char *library, char *list, size_t room) {
  int ends[2];
  if (pipe(ends) != 0)
    return;
  pid_t child = fork();
  if (child == 0) {
    print_runtime(library, ends[1]);
    _exit(0);
  }
  close(ends[1]);
  if (child > 0)
    waitpid(child, NULL, 0);
  ssize_t length = read(ends[0], list, room - 1);
  list[length > 0 ? length : 0] = 0;
  close(ends[0]);
}

static void try_library(const tug_client_type *type, const void *settings,
                        char *const *command_line) {
  const char *library = type->library && !getenv(SAVED) ? type->library(settings) : NULL;
  const char *own = getenv("LD_PRELOAD");
  char runtime[2 * PATH_MAX] = "", program[PATH_MAX], *list = NULL;
  if (library)
    find_runtime(library, runtime, sizeof runtime);
  if (!*runtime || !realpath("/proc/self/exe", program) ||
      asprintf(&list, "%s:%s", own ? own : "", runtime) < 0)
    return;
  setenv(SAVED, own ? own : "", 1);
  setenv("LD_PRELOAD", list, 1);
  free(list);
  execv(program, command_line);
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
  if (own && *own)
    setenv("LD_PRELOAD", own, 1);
  else if (own)
    unsetenv("LD_PRELOAD");
  unsetenv(SAVED);
}
