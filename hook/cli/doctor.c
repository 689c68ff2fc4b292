/* `mdtug doctor`: what this machine offers a sidecar. This part is about shared memory. */
#include "hook/cli/doctor.h"

#include "hook/base/clock.h"
#include "hook/base/error.h"
#include "hook/cli/command.h"
#include "ipc/folder.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

static const double CHILD_S = 60, MIB = 1 << 20;
/* Enough for a million atoms with a few streams; too little for any run. */
static const double AMPLE_MIB = 512, LEAST_MIB = 1;
/* Linux gives the host's namespaces fixed numbers. */
static const ino_t HOST_IPC = 0xEFFFFFFF, HOST_PID = 0xEFFFFFFC;

void tug_doctor_find(tug_doctor *doctor, const char *topic, tug_grade grade, const char *remedy,
                     const char *format, ...) {
  static const char *const grades[] = {"ok", "note", "problem"};
  char finding[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(finding, sizeof finding, format, arguments);
  va_end(arguments);
  doctor->problems += grade == TUG_PROBLEM;
  tug_report *report = &doctor->report;
  if (report->json) {
    tug_report_open(report, NULL, '{');
    tug_report_text(report, "topic", topic);
    tug_report_text(report, "grade", grades[grade]);
    tug_report_text(report, "finding", finding);
    if (grade != TUG_FINE)
      tug_report_text(report, "remedy", remedy);
    tug_report_close(report, '{');
    return;
  }
  for (char *c = finding; *c; c++)
    if (iscntrl((unsigned char)*c))
      *c = '?';
  printf("%-8s %-14s %s\n", grades[grade], topic, finding);
  if (grade != TUG_FINE)
    printf("%23s -> %s\n", "", remedy);
}

bool tug_doctor_await(pid_t child) {
  int status = -1;
  for (double since = tug_now(); child > 0 && waitpid(child, &status, WNOHANG) == 0;) {
    if (tug_now() - since > CHILD_S) {
      kill(child, SIGKILL); /* with no wait, as one that is stuck in a driver may never end */
      return false;
    }
    tug_sleep(0.005);
  }
  return status == 0;
}

static void examine_space(tug_doctor *doctor, const struct statfs *system) {
  double free_mib = (double)system->f_bavail * (double)system->f_bsize / MIB;
  bool unlimited = system->f_blocks == 0;
  tug_doctor_find(doctor, "shared-memory",
                  unlimited || free_mib >= AMPLE_MIB ? TUG_FINE
                  : free_mib >= LEAST_MIB            ? TUG_NOTE
                                                     : TUG_PROBLEM,
                  "a stream takes 48 bytes an atom; make room, start the container with "
                  "--shm-size=1g, or set MDTUG_RUNTIME_DIR to a folder on a larger tmpfs",
                  unlimited ? "it has no limit" : "%.0f MiB are free", free_mib);
}

static void examine_folder(tug_doctor *doctor) {
  static const char topic[] = "runtime-folder";
  static const char remedy[] = "set MDTUG_RUNTIME_DIR, for engine and sidecar alike, to a short "
                               "path on a tmpfs that is your own and has mode 0700";
  tug_folder folder;
  tug_error error;
  struct statfs system;
  if (tug_folder_locate("longer-than-most", TUG_SIDECAR_SIDE, &folder, &error) != TUG_OK) {
    tug_doctor_find(doctor, topic, TUG_PROBLEM, remedy, "%s", error.message);
    return;
  }
  const char *root = dirname(folder.path);
  if (access(root, R_OK | W_OK | X_OK) != 0 || statfs(root, &system) != 0) {
    tug_doctor_find(doctor, topic, TUG_PROBLEM, remedy, "%s: %s", root, strerror(errno));
    return;
  }
  snprintf(doctor->runtime_folder, sizeof doctor->runtime_folder, "%s", root);
  bool in_memory = system.f_type == TMPFS_MAGIC;
  tug_doctor_find(doctor, topic, in_memory ? TUG_FINE : TUG_NOTE, remedy, "%s is %s", root,
                  in_memory ? "private, and on a tmpfs"
                            : "not on a tmpfs: steps may be slow, and a GPU cannot pin it");
  examine_space(doctor, &system);
}

static bool is_hosts(const char *namespace, ino_t number) {
  struct stat status;
  return stat(namespace, &status) == 0 && status.st_ino == number;
}

static void examine_container(tug_doctor *doctor) {
  bool ipc = is_hosts("/proc/self/ns/ipc", HOST_IPC), pid = is_hosts("/proc/self/ns/pid", HOST_PID);
  bool contained = !ipc || !pid || access("/.dockerenv", F_OK) == 0 ||
                   access("/run/.containerenv", F_OK) == 0 || getenv("APPTAINER_CONTAINER") ||
                   getenv("SINGULARITY_CONTAINER");
  if (!contained) {
    tug_doctor_find(doctor, "container", TUG_FINE, NULL, "this is no container");
    return;
  }
  tug_doctor_find(doctor, "container", TUG_NOTE,
                  "run engine and sidecar in one container; or give both the same user and runtime "
                  "folder and, for CUDA IPC, --ipc=host --pid=host",
                  "this is a container, with %s IPC namespace and %s PID namespace",
                  ipc ? "the host's" : "its own", pid ? "the host's" : "its own");
}

static void examine_system(tug_doctor *doctor) {
  struct utsname system;
  if (getenv("WSL_DISTRO_NAME") || (uname(&system) == 0 && strcasestr(system.release, "microsoft")))
    tug_doctor_find(doctor, "wsl", TUG_NOTE, "run the engine on the CPU, or on Linux itself",
                    "this is WSL2, where a GPU sees shared memory at another address than the CPU "
                    "does, so an engine on the GPU cannot be attached");
}

static tug_status run(const tug_arguments *arguments, tug_error *error) {
  tug_doctor doctor = {.report = {.to = stdout, .json = tug_argument(arguments, "json")}};
  signal(SIGCHLD, SIG_DFL); /* or a child's status would be lost */
  tug_report_open(&doctor.report, NULL, '[');
  examine_folder(&doctor);
  examine_container(&doctor);
  examine_system(&doctor);
  tug_doctor_examine_gpu(&doctor);
  tug_doctor_examine_engines(&doctor);
  tug_report_close(&doctor.report, '[');
  fflush(stdout);
  if (doctor.problems)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "%d problem%s found", doctor.problems,
                    doctor.problems == 1 ? " was" : "s were");
  return TUG_OK;
}

static const tug_flag flags[] = {{"json", 0, NULL, "write JSON", false}, {0}};

const tug_command tug_doctor_command = {
    "doctor", "Check this machine's GPU, shared memory and engines, and name remedies.", NULL,
    flags, run};
