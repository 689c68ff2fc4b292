/* A simulation's folder in the user's private runtime folder: its socket, its blocks of shared
 * memory, and the lock file by which each side knows that the other is alive. The kernel releases
 * a lock when its holder dies, so a slow process is never taken for a dead one. */
#ifndef TUG_IPC_FOLDER_H
#define TUG_IPC_FOLDER_H

#include <mdtug/base.h>

#include <stdbool.h>

typedef enum tug_side { TUG_ENGINE_SIDE, TUG_SIDECAR_SIDE } tug_side;

typedef struct tug_folder {
  char path[100]; /* with "/control" it must fit a Unix socket's address */
  int lock;       /* -1 if not open */
  tug_side side;
  int process; /* the one that opened it */
} tug_folder;

tug_status tug_folder_check_name(const char *name, tug_error *error);

/* Where the folder of that name would be. It makes only the runtime folder. */
tug_status tug_folder_locate(const char *name, tug_side side, tug_folder *folder, tug_error *error);

/* Makes the folder, or clears what a crashed run left in it. Fails if the name is in use. */
tug_status tug_folder_claim(const char *name, tug_folder *folder, tug_error *error);

/* Gives TUG_ERROR_UNAVAILABLE if no live simulation has the name. */
tug_status tug_folder_join(const char *name, tug_folder *folder, tug_error *error);

/* Looks at a live simulation without becoming its sidecar. */
tug_status tug_folder_visit(const char *name, tug_folder *folder, tug_error *error);
bool tug_folder_has_sidecar(const tug_folder *folder);

/* Calls `found` for each live simulation, in the order of their names. */
tug_status tug_folder_list(void (*found)(const char *name, void *user), void *user,
                           tug_error *error);

bool tug_folder_peer_alive(const tug_folder *folder);

/* True in a forked child of the process that opened it. The child holds none of its locks. */
bool tug_folder_is_inherited(const tug_folder *folder);

/* The engine removes the folder; so does a sidecar that outlived it. */
void tug_folder_leave(tug_folder *folder);

#endif
