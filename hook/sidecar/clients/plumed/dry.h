/* PLUMED has no way to read an input without opening, and backing up, every file that it names. */
#ifndef TUG_CLIENTS_PLUMED_DRY_H
#define TUG_CLIENTS_PLUMED_DRY_H

#include <mdtug/base.h>

/* From now on PLUMED writes to /dev/null, and neither renames nor removes. `witness` hears of each
 * file that it meant to write. It cannot be undone: call it in a child. */
tug_status tug_plumed_run_dry(void (*witness)(const char *path), tug_error *error);

#endif
