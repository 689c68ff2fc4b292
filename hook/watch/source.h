/* What pages look at: a live run, or a stored trajectory. */
#ifndef TUG_WATCH_SOURCE_H
#define TUG_WATCH_SOURCE_H

#include "hook/molecule/formats/sequence.h"
#include "hook/sidecar/clients/watch/shared_frames.h"
#include "hook/watch/message.h"
#include "hook/watch/watch.h"

#include <pthread.h>

/* Of each atom: the low bits are the place of its element in "?HCNOSP", or 7 for any other. */
enum { TUG_KIND_ELEMENT = 7, TUG_KIND_TRACE = 8, TUG_KIND_POLYMER = 16, TUG_KIND_WATER = 32 };

/* A message that is the same for all pages, and is replaced as a whole. */
typedef struct tug_bulletin {
  pthread_mutex_t lock;
  tug_message_text latest;
  int64_t serial;
} tug_bulletin;

/* Takes over the message. */
void tug_bulletin_post(tug_bulletin *bulletin, tug_message_text *message);
/* Gives a copy, if it is newer than `*serial`. */
bool tug_bulletin_take(tug_bulletin *bulletin, int64_t *serial, tug_message_text *copy);

typedef struct tug_source {
  char name[256];
  const tug_watch_options *options;
  tug_bulletin status, profiles;
  /* The lock is for all that follows. Selections may derive things in the structure. */
  pthread_mutex_t lock;
  tug_structure *structure; /* NULL until a sidecar has given one */
  int64_t generation;       /* counts the structures */
  uint8_t *kinds;           /* NULL until the structure has met a frame */
  tug_shared_frames frames;
  tug_sequence *sequence; /* NULL for a live run */
  tug_sequence_place *places;
  int64_t place_count;
} tug_source;

void tug_source_start(tug_source *source, const char *name, const tug_watch_options *options);
void tug_source_end(tug_source *source);
tug_status tug_source_open_stored(tug_source *source, tug_error *error);

/* These need the lock. */
void tug_source_forget_structure(tug_source *source);
/* Stored frame `number`, or a live run's latest. `read` is false if that was not to be had. */
tug_status tug_source_read(tug_source *source, int64_t number, tug_frame *frame, bool *read,
                           tug_error *error);
/* Derives what the structure lacks, as far as it can, and sets `kinds`. */
tug_status tug_source_meet(tug_source *source, const double *points, const double cell[9],
                           tug_error *error);

#endif
