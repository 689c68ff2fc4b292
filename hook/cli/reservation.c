#include "hook/cli/reservation.h"

#include "hook/base/clock.h"
#include "hook/base/error.h"
#include "ipc/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A job that has just been killed holds its locks until its last process is gone. */
static const double PATIENCE_S = 1, RETRY_S = 0.005;

static bool is_running(const char *name) {
  tug_folder folder;
  bool running = tug_folder_visit(name, &folder, NULL) == TUG_OK;
  tug_folder_leave(&folder);
  return running;
}

/* A record lock, which children do not inherit. Its last holder may have removed the file. */
static bool take_lock(int lock) {
  struct stat status;
  return lockf(lock, F_TLOCK, 0) == 0 && fstat(lock, &status) == 0 && status.st_nlink > 0;
}

tug_status tug_reservation_take(const char *name, tug_reservation *reservation, tug_error *error) {
  tug_folder folder;
  TUG_TRY(tug_folder_locate(name, TUG_SIDECAR_SIDE, &folder, error));
  /* No simulation's name starts with a dot. */
  snprintf(reservation->path, sizeof reservation->path, "%s/.%s", dirname(folder.path), name);
  for (double since = tug_now(); tug_now() - since < PATIENCE_S; tug_sleep(RETRY_S)) {
    reservation->lock = open(reservation->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (reservation->lock < 0)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot make %s: %s", reservation->path,
                      strerror(errno));
    if (!take_lock(reservation->lock))
      close(reservation->lock);
    else if (is_running(name))
      tug_reservation_release(reservation);
    else
      return TUG_OK;
  }
  return TUG_FAIL(error, TUG_ERROR_INPUT,
                  "a simulation named '%s' is already running on this machine; --simulation gives "
                  "this one another name",
                  name);
}

void tug_reservation_release(tug_reservation *reservation) {
  unlink(reservation->path);
  close(reservation->lock);
}
