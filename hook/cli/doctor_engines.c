/* Which adapters were installed with this command, and which engines are at hand. */
#include "hook/cli/doctor.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The file's real path, by the way from the command to its folder: that of an installed tree, or
 * else that of a build tree. */
static bool find_ours(const char *installed, const char *built, const char *file,
                      char found[PATH_MAX]) {
  char command[PATH_MAX], path[2 * PATH_MAX];
  if (!realpath("/proc/self/exe", command))
    return false;
  const char *folder = dirname(command);
  for (int i = 0; i < 2; i++) {
    snprintf(path, sizeof path, "%s/%s/%s", folder, i ? built : installed, file);
    if (realpath(path, found))
      return true;
  }
  return false;
}

static bool find_library(const char *file, char found[PATH_MAX]) {
  return find_ours(TUG_LIBRARIES_FROM_BIN, "../lib", file, found);
}

static void examine_libraries(tug_doctor *doctor) {
  char path[PATH_MAX];
  bool found = find_library("libmdtug.so.0", path);
  tug_doctor_find(doctor, "libraries", found ? TUG_FINE : TUG_NOTE,
                  "engines need them; install mdtug whole, and link to the command to move it",
                  "mdtug %s has its libraries %s%s", TUG_VERSION, found ? "in " : "missing",
                  found ? dirname(path) : "");
}

static void examine_openmm(tug_doctor *doctor) {
  char path[PATH_MAX];
  if (find_ours(TUG_PYTHON_FROM_BIN, "../python", "mdtug/libmdtug_openmm.so", path))
    tug_doctor_find(doctor, "openmm", TUG_FINE, NULL, "the adapter is in the Python package %s",
                    dirname(path));
  else
    tug_doctor_find(doctor, "openmm", TUG_NOTE,
                    "build with -DTUG_PYTHON set to the Python that has OpenMM, or run that "
                    "Python's pip on mdtug's source",
                    "the adapter was not built");
}

static void examine_lammps(tug_doctor *doctor) {
  char path[PATH_MAX];
  bool found = find_library("libmdtug_lammps.so", path);
  tug_doctor_find(doctor, "lammps", found ? TUG_FINE : TUG_NOTE,
                  "build with -DTUG_LAMMPS set to your lmp program", "the plugin %s%s",
                  found ? "is " : "was not built", found ? path : "");
}

/* False if there is no gmx on the PATH. An MPI build has another name, and is not started. */
static bool ask_gmx(char *answer, size_t size) {
  char *words[] = {"gmx", "--version", NULL};
  int output = memfd_create("gmx", MFD_CLOEXEC);
  pid_t child;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  bool found = output >= 0 && posix_spawnp(&child, words[0], &actions, NULL, words, environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  if (found && (!tug_doctor_await(child) || pread(output, answer, size - 1, 0) < 0))
    *answer = 0;
  if (output >= 0)
    close(output);
  return found;
}

/* The word after a label in gmx's answer, or "". */
static void value_of(const char *answer, const char *label, char value[40]) {
  const char *line = strcasestr(answer, label);
  if (!line || sscanf(line + strlen(label), "%39s", value) != 1)
    *value = 0;
}

static void examine_gmx(tug_doctor *doctor) {
  static const char remedy[] = "put the gmx of GROMACS 2025 or later, built with PLUMED support, "
                               "on the PATH";
  char answer[8192] = "", version[40], support[40];
  bool found = ask_gmx(answer, sizeof answer);
  value_of(answer, "GROMACS version:", version);
  value_of(answer, "PLUMED support:", support);
  bool fit = strcmp(support, "enabled") == 0;
  if (*version)
    tug_doctor_find(doctor, "gromacs", fit ? TUG_FINE : TUG_NOTE, remedy,
                    "gmx is GROMACS %s, which %s", version,
                    fit ? "can load the adapter" : "reports no PLUMED support");
  else
    tug_doctor_find(doctor, "gromacs", TUG_NOTE, remedy, "%s",
                    found ? "'gmx --version' fails" : "gmx is not on the PATH");
}

static void examine_plumed(tug_doctor *doctor) {
  static const char remedy[] = "for the 'plumed' client, set PLUMED_KERNEL or its 'kernel' key to "
                               "PLUMED's libplumedKernel.so";
  char path[PATH_MAX];
  bool found = find_library("libmdtug_plumed.so", path);
  if (found && dlopen(path, RTLD_NOW))
    tug_doctor_find(doctor, "plumed-adapter", TUG_FINE, NULL, "give the engine PLUMED_KERNEL=%s",
                    path);
  else
    tug_doctor_find(doctor, "plumed-adapter", found ? TUG_PROBLEM : TUG_NOTE, "install mdtug again",
                    "%s", found ? dlerror() : "it is missing");

  const char *kernel = getenv("PLUMED_KERNEL");
  const char *fault = !kernel || !*kernel                                ? "is not set"
                      : strstr(kernel, "libmdtug_plumed")                ? "names mdtug's adapter"
                      : strchr(kernel, '/') && access(kernel, R_OK) != 0 ? "names no readable file"
                                                                         : NULL;
  tug_doctor_find(doctor, "plumed", fault ? TUG_NOTE : TUG_FINE, remedy, "PLUMED_KERNEL %s%s",
                  fault ? "" : "is ", fault ? fault : kernel);
}

void tug_doctor_examine_engines(tug_doctor *doctor) {
  examine_libraries(doctor);
  examine_openmm(doctor);
  examine_lammps(doctor);
  examine_gmx(doctor);
  examine_plumed(doctor);
}
