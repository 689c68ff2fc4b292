/* The messages between the sidecar and a remote program, as docs/remote.md promises them. Each
 * struct is a message's first frame. It may grow at its end, and more frames may follow, within one
 * version. */
#ifndef TUG_CLIENTS_REMOTE_WIRE_H
#define TUG_CLIENTS_REMOTE_WIRE_H

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the protocol is little-endian");

enum { TUG_REMOTE_MAGIC = 0x52475554 /* "TUGR" */, TUG_REMOTE_VERSION = 1 };

typedef enum tug_remote_type {
  TUG_REMOTE_HELLO = 1,
  TUG_REMOTE_GREETING = 2,
  TUG_REMOTE_READY = 3,
  TUG_REMOTE_REQUEST = 4,
  TUG_REMOTE_REPLY = 5,
  TUG_REMOTE_ERROR = 6, /* the head and the text are the same in every version */
  TUG_REMOTE_GOODBYE = 7,
  TUG_REMOTE_PING = 8
} tug_remote_type;

enum { TUG_REMOTE_NEW_STEP = 1 };

typedef struct tug_remote_head {
  uint32_t magic;
  uint16_t version, type;
} tug_remote_head;

#define TUG_REMOTE_HEAD(type)                                                                      \
  { TUG_REMOTE_MAGIC, TUG_REMOTE_VERSION, type }

/* Then the groups' sizes, ids, masses and charges; and any variables' periods, and names. */
typedef struct tug_remote_greeting {
  tug_remote_head head;
  int32_t atom_count, system_atom_count;
  int64_t stride;
  double deadline_s;
  double length_nm, energy_kj_per_mol, mass_amu, time_ps;
} tug_remote_greeting;

/* Then positions, velocities, images and total forces; and any variables' values. */
typedef struct tug_remote_request {
  tug_remote_head head;
  uint64_t evaluation;
  int64_t step;
  uint64_t flags;
  int64_t totals_step;
  double time, dt, cell[9];
} tug_remote_request;

/* Then forces, perhaps the virial, and the derivatives by any variables. */
typedef struct tug_remote_reply {
  tug_remote_head head;
  uint64_t evaluation;
  int64_t step;
  double energy;
} tug_remote_reply;

_Static_assert(sizeof(tug_remote_head) == 8 && sizeof(tug_remote_greeting) == 64 &&
                   sizeof(tug_remote_request) == 128 && sizeof(tug_remote_reply) == 32,
               "version 1 has these sizes");

#endif
