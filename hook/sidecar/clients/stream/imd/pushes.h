/* Viewers' forces, on their way from the network thread to the global master. The network thread
 * keeps each viewer's force on each atom, and offers the capped sums; the steering thread takes an
 * offer when it can do so without waiting. */
#ifndef TUG_CLIENTS_STREAM_IMD_PUSHES_H
#define TUG_CLIENTS_STREAM_IMD_PUSHES_H

#include "hook/sidecar/clients/client.h"

enum { TUG_IMD_MAX_VIEWERS = 8, TUG_IMD_MAX_PUSHED = 8192 };

typedef struct tug_pushes tug_pushes;

/* Gives `client` its lists and its state. `ids` are the streamed atoms, and are borrowed. */
tug_status tug_pushes_create(tug_client *client, const tug_run *run, const int32_t *ids,
                             int32_t count, double max_force, tug_pushes **created,
                             tug_error *error);
void tug_pushes_destroy(tug_pushes *pushes);

/* On the network thread. `index` is a place among the streamed atoms, and a zero force removes the
 * viewer's. Setting fails if it would push too many atoms. Nothing shows before the next offer. */
bool tug_pushes_set(tug_pushes *pushes, int viewer, int32_t index, const double force[3]);
void tug_pushes_clear(tug_pushes *pushes, int viewer);
void tug_pushes_offer(tug_pushes *pushes);

/* On the steering thread, for the client's functions of the same names. */
void tug_pushes_restored(tug_pushes *pushes, tug_client *client);
void tug_pushes_compute(const tug_pushes *pushes, tug_client *client);
void tug_pushes_finish(tug_pushes *pushes, tug_client *client, const tug_evaluation *evaluation);
void tug_pushes_stop(tug_pushes *pushes);

#endif
