/* IMD's messages. A header is a big-endian type and value; the handshake's value and all bodies are
 * in the server's byte order. */
#ifndef TUG_CLIENTS_STREAM_IMD_WIRE_H
#define TUG_CLIENTS_STREAM_IMD_WIRE_H

#include "hook/sidecar/clients/client.h"

typedef enum tug_imd_type {
  TUG_IMD_DISCONNECT = 0,
  TUG_IMD_ENERGIES = 1,
  TUG_IMD_COORDINATES = 2,
  TUG_IMD_GO = 3,
  TUG_IMD_HANDSHAKE = 4,
  TUG_IMD_KILL = 5,
  TUG_IMD_PUSH = 6,
  TUG_IMD_PAUSE = 7,
  TUG_IMD_RATE = 8,
  TUG_IMD_SESSION = 10,
  TUG_IMD_RESUME = 11,
  TUG_IMD_TIME = 12,
  TUG_IMD_BOX = 13,
  TUG_IMD_VELOCITIES = 14,
  TUG_IMD_FORCES = 15,
  TUG_IMD_WAIT = 16
} tug_imd_type;

enum {
  TUG_IMD_HEADER_BYTES = 8,
  TUG_IMD_PUSH_BYTES = 16, /* for each atom: an index and a vector */
  TUG_IMD_GREETING_ROOM = 24
};

/* What every frame of a listener holds. */
typedef struct tug_imd_format {
  int version;
  const int32_t *ids; /* the streamed atoms */
  int32_t count;
  int32_t atom_count; /* of the whole system */
  bool wrapped;
  uint32_t fields; /* TUG_FIELD_ENERGIES, _VELOCITIES and _TOTALS */
} tug_imd_format;

/* The version's units of energy in one kcal/mol. */
static inline double tug_imd_energy_scale(int version) {
  return version == 3 ? 4.184 : 1;
}

/* Enough for any frame of this format. */
size_t tug_imd_frame_room(const tug_imd_format *format);

/* These return the bytes written. The frame is in host memory. */
size_t tug_imd_put_greeting(const tug_imd_format *format, char *to);
size_t tug_imd_put_frame(const tug_imd_format *format, const tug_snapshot *snapshot, char *to);

/* Writes x, y and z of each of the atoms `ids` of a planar array, and returns their end. */
char *tug_imd_interleave(const float *planar, int32_t atom_count, const int32_t *ids, int32_t count,
                         float scale, char *to);

#endif
