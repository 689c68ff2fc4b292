/* Walkers share their records through a folder. Each adds its own to a history of its own there,
 * and only reads the others'. No file is ever cut, renamed or locked, so no walker waits for
 * another: one that goes back to a checkpoint takes a new number, and with it a new file.
 *
 * Once a walker has joined, trouble with the folder is a warning, and it goes on alone. */
#ifndef TUG_BIASES_ADAPTIVE_WALKERS_H
#define TUG_BIASES_ADAPTIVE_WALKERS_H

#include "hook/adaptive/history.h"

/* The simulation keeps it, so that a later sidecar goes on with the same file. */
typedef struct tug_walker_name {
  uint32_t number, unused;
  int64_t made; /* how many records it has made under that number */
} tug_walker_name;

typedef struct tug_walker {
  uint32_t number;
  bool refused;  /* a warning has named its file */
  int64_t count; /* of its records that the bias has felt */
} tug_walker;

/* Start it zeroed. Until it has joined, the other functions do nothing. */
typedef struct tug_walkers {
  const char *folder, *label;
  const tug_history_header *header;
  tug_walker_name *name;
  tug_history own;
  tug_walker *known; /* by rising number */
  size_t known_count, known_capacity;
  int64_t imported;
  bool gathered, cannot_write, cannot_list;
  int64_t gathered_step;
} tug_walkers;

/* Makes the folder if there is none. Fails if it holds another bias. The arguments must last. */
tug_status tug_walkers_join(tug_walkers *self, const char *folder, const tug_history_header *header,
                            tug_walker_name *name, const char *label, tug_error *error);
void tug_walkers_leave(tug_walkers *self);

/* Takes a new number. */
void tug_walkers_rename(tug_walkers *self);

/* Notes that the bias has felt a record, or forgets them all. */
tug_status tug_walkers_count(tug_walkers *self, const tug_record *record, tug_error *error);
void tug_walkers_forget(tug_walkers *self);

/* Writes the last record that this walker has made. Doing so twice does no harm. */
void tug_walkers_publish(tug_walkers *self, const tug_record *record);

/* At its first step, and then every so many, gives `take` the records that the bias has not felt.
 */
tug_status tug_walkers_gather(tug_walkers *self, int64_t step, int64_t every,
                              tug_record_visitor *take, void *context, tug_error *error);

#endif
