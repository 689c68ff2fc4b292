#include "ipc/folder.h"

#include "hook/base/clock.h"
#include "hook/base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 48, FILE_PATH_SIZE = 400, NAME_LIST_SIZE = 200 };

tug_status tug_folder_check_name(const char *name, tug_error *error) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  if (!name || !*name || *name == '.' || name[strspn(name, allowed)] || strlen(name) > LONGEST_NAME)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "'%.60s' cannot name a simulation: use 1 to %d letters, digits, '.', '_' or "
                    "'-', not starting with '.'",
                    name ? name : "", LONGEST_NAME);
  return TUG_OK;
}

tug_status tug_folder_locate(const char *name, tug_side side, tug_folder *folder,
                             tug_error *error) {
  *folder = (tug_folder){.lock = -1, .side = side, .process = getpid()};
  TUG_TRY(tug_folder_check_name(name, error));
  char standard[40];
  snprintf(standard, sizeof standard, "/dev/shm/mdtug-%u", (unsigned)geteuid());
  const char *root = getenv("MDTUG_RUNTIME_DIR");
  root = root && *root ? root : standard;
  int length = snprintf(folder->path, sizeof folder->path, "%s/%s", root, name);
  if (*root != '/' || length >= (int)sizeof folder->path)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "MDTUG_RUNTIME_DIR must be an absolute path, and with the simulation's name at "
                    "most %zu bytes long: %s/%s",
                    sizeof folder->path - 1, root, name);
  struct stat status;
  if ((mkdir(root, 0700) != 0 && errno != EEXIST) || lstat(root, &status) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot make the runtime folder %s: %s", root,
                    strerror(errno));
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the runtime folder %s must be a folder of your own with mode 0700; set "
                    "MDTUG_RUNTIME_DIR to choose another",
                    root);
  return TUG_OK;
}

static int open_lock(const char *folder, int flags) {
  char path[FILE_PATH_SIZE + sizeof "/lock"];
  snprintf(path, sizeof path, "%s/lock", folder);
  return open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
}

/* A lock belongs to the open file, which a fork shares with the child. A worker that outlived its
 * parent would then keep the parent alive in the other side's eyes. So the open locks are listed,
 * and a child closes its copies as it starts. An exec closes them by itself. */
typedef struct listed_lock {
  struct listed_lock *next;
  int descriptor;
} listed_lock;

static listed_lock *listed_locks;
static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER;

static void enter_list(void) {
  pthread_mutex_lock(&list_mutex);
}

static void leave_list(void) {
  pthread_mutex_unlock(&list_mutex);
}

static void close_listed(listed_lock **place) {
  listed_lock *lock = *place;
  *place = lock->next;
  close(lock->descriptor);
  free(lock);
}

static void close_locks_in_child(void) {
  while (listed_locks)
    close_listed(&listed_locks);
  leave_list();
}

static void watch_forks(void) {
  pthread_atfork(enter_list, leave_list, close_locks_in_child);
}

static bool open_own_lock(tug_folder *folder, int flags) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  listed_lock *lock = malloc(sizeof *lock);
  if (!lock)
    return false;
  enter_list();
  folder->lock = open_lock(folder->path, flags);
  if (folder->lock >= 0) {
    *lock = (listed_lock){listed_locks, folder->lock};
    listed_locks = lock;
  } else {
    free(lock);
  }
  leave_list();
  return folder->lock >= 0;
}

static void close_own_lock(tug_folder *folder) {
  enter_list();
  listed_lock **place = &listed_locks;
  while (*place && (*place)->descriptor != folder->lock)
    place = &(*place)->next;
  if (*place)
    close_listed(place);
  leave_list();
  folder->lock = -1;
}

/* Each side locks its own byte to show that it lives. A third gives the right to fill or clear the
 * folder, so that whoever clears up after a dead engine is not taken for that engine. */
enum { OWNER = TUG_SIDECAR_SIDE + 1 };

static bool take(int lock, int byte) {
  struct flock range = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
  return fcntl(lock, F_OFD_SETLK, &range) == 0;
}

static bool held(int lock, tug_side side) {
  struct flock range = {.l_type = F_WRLCK, .l_start = side, .l_len = 1};
  return fcntl(lock, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

static bool still_linked(int lock) {
  struct stat status;
  return fstat(lock, &status) == 0 && status.st_nlink > 0;
}

/* Only for the owner. It touches only the files that mdtug makes. The lock file goes last, and with
 * it goes the claim. */
static void clear(const tug_folder *folder) {
  DIR *listing = opendir(folder->path);
  if (!listing)
    return;
  int fd = dirfd(listing);
  for (struct dirent *entry; fd >= 0 && (entry = readdir(listing));)
    if (strncmp(entry->d_name, "block-", 6) == 0 || strcmp(entry->d_name, "socket") == 0 ||
        strcmp(entry->d_name, "control") == 0)
      unlinkat(fd, entry->d_name, 0);
  if (fd >= 0)
    unlinkat(fd, "lock", 0);
  closedir(listing);
  rmdir(folder->path);
}

tug_status tug_folder_claim(const char *name, tug_folder *folder, tug_error *error) {
  TUG_TRY(tug_folder_locate(name, TUG_ENGINE_SIDE, folder, error));
  /* A new run needs a new lock file, or a dead run's sidecar would take it for its own engine. */
  for (int attempt = 0; attempt < 100; attempt++) {
    if (mkdir(folder->path, 0700) != 0 && errno != EEXIST)
      break;
    bool fresh = open_own_lock(folder, O_CREAT | O_EXCL);
    if (!fresh && !open_own_lock(folder, 0))
      continue;
    if (held(folder->lock, TUG_ENGINE_SIDE)) {
      close_own_lock(folder);
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "a simulation named '%s' is already running; end that one ('mdtug list' "
                      "shows its process), or choose another name",
                      name);
    }
    if (!take(folder->lock, OWNER) || !still_linked(folder->lock))
      tug_sleep(0.01);
    else if (!fresh)
      clear(folder);
    else if (take(folder->lock, TUG_ENGINE_SIDE))
      return TUG_OK;
    close_own_lock(folder);
  }
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot make %s: %s", folder->path, strerror(errno));
}

tug_status tug_folder_list(void (*found)(const char *name, void *user), void *user,
                           tug_error *error) {
  tug_folder any;
  TUG_TRY(tug_folder_locate("x", TUG_SIDECAR_SIDE, &any, error));
  const char *root = dirname(any.path);
  struct dirent **entries = NULL;
  int count = scandir(root, &entries, NULL, alphasort);
  for (int i = 0; i < count; i++) {
    char path[FILE_PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", root, entries[i]->d_name);
    int lock = tug_folder_check_name(entries[i]->d_name, NULL) == TUG_OK ? open_lock(path, 0) : -1;
    if (lock >= 0 && held(lock, TUG_ENGINE_SIDE))
      found(entries[i]->d_name, user);
    if (lock >= 0)
      close(lock);
    free(entries[i]);
  }
  free((void *)entries);
  return TUG_OK;
}

static void append_name(const char *name, void *names) {
  size_t used = strlen(names);
  snprintf((char *)names + used, NAME_LIST_SIZE - used, "%s%.48s", used ? ", " : "", name);
}

tug_status tug_folder_visit(const char *name, tug_folder *folder, tug_error *error) {
  TUG_TRY(tug_folder_locate(name, TUG_SIDECAR_SIDE, folder, error));
  if (open_own_lock(folder, 0) && tug_folder_peer_alive(folder))
    return TUG_OK;
  if (folder->lock >= 0)
    close_own_lock(folder);
  char running[NAME_LIST_SIZE] = "";
  TUG_TRY(tug_folder_list(append_name, running, error));
  return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE, "no simulation is named '%s' (running in %s: %s)",
                  name, dirname(folder->path), *running ? running : "none");
}

tug_status tug_folder_join(const char *name, tug_folder *folder, tug_error *error) {
  TUG_TRY(tug_folder_visit(name, folder, error));
  if (take(folder->lock, TUG_SIDECAR_SIDE))
    return TUG_OK;
  close_own_lock(folder);
  return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                  "'%s' already has a sidecar; 'mdtug add' gives that one more clients", name);
}

bool tug_folder_has_sidecar(const tug_folder *folder) {
  return held(folder->lock, TUG_SIDECAR_SIDE);
}

bool tug_folder_peer_alive(const tug_folder *folder) {
  return held(folder->lock, folder->side == TUG_ENGINE_SIDE ? TUG_SIDECAR_SIDE : TUG_ENGINE_SIDE);
}

bool tug_folder_is_inherited(const tug_folder *folder) {
  return folder->process != getpid();
}

void tug_folder_leave(tug_folder *folder) {
  if (folder->lock < 0 || tug_folder_is_inherited(folder))
    return;
  if (!held(folder->lock, TUG_ENGINE_SIDE) && take(folder->lock, OWNER) &&
      still_linked(folder->lock))
    clear(folder);
  close_own_lock(folder);
}
