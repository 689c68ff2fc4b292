/* Preloaded into any engine, this holds it after the force evaluation of a step that a test
 * chooses. So a test does not depend on the engine's speed. jobs.py is the other side. */
#include <mdtug/hook.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The content of the file that TUG_TEST_GATE names. */
typedef struct gate {
  _Atomic int64_t limit;         /* the test's: the engine is held at this step and any later one */
  _Atomic int64_t held, process; /* the engine's: the step that it was last held at, and its id */
} gate;

static gate *shared;
static int64_t posted;
static tug_status (*real_post)(tug_hook *, const tug_step *, tug_error *);
static tug_status (*real_collect)(tug_hook *, tug_bias *, tug_error *);

/* Engines load the hook with dlopen, where RTLD_NEXT does not look. */
static void find(const char *name, void *function) {
  void *address = dlsym(dlopen("libmdtug.so.0", RTLD_NOW | RTLD_NOLOAD), name);
  memcpy(function, (const void *)&address, sizeof address);
}

static void set_up(void) {
  const char *path = getenv("TUG_TEST_GATE");
  int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (file < 0 || shared == MAP_FAILED)
    abort();
  close(file);
  shared->process = getpid();
  find("tug_hook_post", (void *)&real_post);
  find("tug_hook_collect", (void *)&real_collect);
}

tug_status tug_hook_post(tug_hook *hook, const tug_step *step, tug_error *error) {
  if (!shared)
    set_up();
  posted = step->flags & TUG_STEP_TRIAL ? -1 : step->step; /* a trial is never held */
  return real_post(hook, step, error);
}

tug_status tug_hook_collect(tug_hook *hook, tug_bias *bias, tug_error *error) {
  if (posted < shared->limit)
    return real_collect(hook, bias, error);
  /* On a GPU, only a call that asks for the bias waits until the sidecar has answered. */
  tug_bias unused = {.size = sizeof unused};
  tug_status status = real_collect(hook, bias ? bias : &unused, error);
  if (status == TUG_OK)
    for (shared->held = posted; posted >= shared->limit;)
      usleep(500);
  return status;
}
