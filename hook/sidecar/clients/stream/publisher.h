/* Frames and step events on a ZeroMQ PUB socket. docs/streams.md has the format. */
#ifndef TUG_CLIENTS_STREAM_PUBLISHER_H
#define TUG_CLIENTS_STREAM_PUBLISHER_H

#include "hook/sidecar/clients/client.h"

typedef struct tug_publish_settings {
  bool given, wait;
  const char *host;
  int64_t port;
} tug_publish_settings;

typedef struct tug_publisher tug_publisher;

/* A frame has up to `most` of the system's `atom_count` atoms. Close `*opened` even if this
 * fails. */
tug_status tug_publisher_open(const tug_publish_settings *settings, const char *label,
                              tug_run_control *run_control, int32_t atom_count, int32_t most,
                              tug_publisher **opened, tug_error *error);

/* With `wait`, makes closing wait for the subscribers to take the last frames. */
void tug_publisher_finish(tug_publisher *publisher);
void tug_publisher_close(tug_publisher *publisher);

/* From a frame in host memory. Only with `wait` does it wait, for a subscriber that has room. */
tug_status tug_publisher_send_frame(tug_publisher *publisher, const tug_snapshot *snapshot,
                                    const int32_t *ids, int32_t count, tug_error *error);

/* For the lockstep: it takes no lock and makes no system call. */
void tug_publisher_note_step(tug_publisher *publisher, int64_t step, double time, double energy,
                             const double net_force[3]);

void tug_publisher_describe(tug_publisher *publisher, tug_report *report);

#endif
