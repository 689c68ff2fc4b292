/* The messages between a hook and its sidecar, which run on one machine and so share a byte order.
 * docs/protocol.md tells the story; this file and link.h are the reference.
 *
 * Within a version, structs only grow at the end and zero means "as before". */
#ifndef TUG_IPC_PROTOCOL_H
#define TUG_IPC_PROTOCOL_H

#include <mdtug/base.h>

enum {
  TUG_MAGIC = 0x47555421, /* "!TUG" */
  TUG_PROTOCOL_VERSION = 1,
  TUG_MAX_DOMAINS = 16,
  TUG_MAX_STREAMS = 16,
  TUG_MAX_SPANS = 8,
  TUG_MAX_ARRAYS = 8,
  TUG_MAX_CENTERS = 16,
  TUG_MAX_ATOMS = 1 << 29,
  TUG_MAX_STATE_BYTES = 1 << 24,
  TUG_MAX_MESSAGE_BYTES = 1 << 17
};

typedef enum tug_message_type {
  TUG_REFUSAL = 1, /* hook: tug_refusal, to any request */
  TUG_NOT_YET,     /* hook: no body; ask again */
  TUG_HELLO,       /* sidecar: no body; hook: tug_description */
  TUG_ATTACH,      /* sidecar: tug_plan; hook: tug_acceptance */
  TUG_LAYOUT,      /* sidecar: no body; hook: tug_layout */
  TUG_RELEASE,     /* sidecar: no body; it has unmapped the engine's arrays; hook: no body */
  TUG_DETACH,      /* sidecar: no body; hook: no body */
  TUG_EVENT,       /* hook: tug_notice */
  TUG_REPLY,       /* sidecar: tug_notice */
  TUG_REPLACE,     /* sidecar: tug_plan; it has unmapped everything; hook: tug_acceptance */
  TUG_QUERY,       /* anyone: no body; hook: tug_summary */
  TUG_NUDGE        /* hook: no body; the link's header has changed */
} tug_message_type;

/* The header and the refusal are the same in every version, so a mismatch can be reported. */
typedef struct tug_header {
  uint32_t magic, version, type, reserved;
} tug_header;

typedef struct tug_refusal {
  uint32_t status; /* a tug_status */
  char reason[508];
} tug_refusal;

/* A range of memory that the other process can map. */
typedef enum tug_handle_kind { TUG_NO_HANDLE, TUG_SHARED_FILE, TUG_CUDA_IPC } tug_handle_kind;
typedef struct tug_handle {
  uint32_t kind;
  uint32_t serial;  /* the file is block-SERIAL in the simulation's folder */
  uint8_t cuda[64]; /* the cudaIpcMemHandle_t of the whole allocation */
  uint64_t offset, length;
} tug_handle;

/* What an engine can give, and what a plan asks for. */
enum {
  TUG_FIELD_POSITIONS = 1,
  TUG_FIELD_VELOCITIES = 2,
  TUG_FIELD_IMAGES = 4,
  TUG_FIELD_FIXED = 8,
  TUG_FIELD_TOTALS = 16,
  TUG_FIELD_BIAS = 32,
  TUG_FIELD_ENERGIES = 64
};

typedef enum tug_placement { TUG_PLACEMENT_AUTO, TUG_IN_PLACE, TUG_MAILBOX } tug_placement;
typedef enum tug_signal { TUG_SIGNAL_AUTO, TUG_ZMQ, TUG_DOORBELL } tug_signal;
typedef enum tug_on_loss {
  TUG_ON_LOSS_AUTO,
  TUG_LOSS_WAIT,
  TUG_LOSS_CONTINUE,
  TUG_LOSS_STOP
} tug_on_loss;

/* Atoms with consecutive ids. */
typedef struct tug_span {
  int32_t first, count;
} tug_span;

/* The lengths of the list of sums that the hook is to work out; kernels/sums/list.h has its parts.
 */
typedef struct tug_plan_sums {
  int32_t count; /* 0 if the hook sums nothing */
  int32_t member_count, partial_count, factor_count;
  int32_t listed_count; /* of the roster's entries that travel as atoms in a summed event too */
  int32_t domain_count;
} tug_plan_sums;

/* What a sidecar asks for. Nothing in it is AUTO. */
typedef struct tug_plan {
  uint32_t placement, signal, on_loss, fields;
  int32_t capacity; /* of the roster; 0 if the clients only observe */
  uint32_t state_bytes;
  uint32_t stream_count, snapshot_space;
  uint32_t frame_fields[TUG_MAX_STREAMS]; /* what each stream's frames hold besides positions */
  uint64_t sums_digest; /* a successor with another cannot answer a summed event */
  int32_t center_count; /* a sidecar of release 0.1 asks for centres here, and gets atoms */
  uint32_t relists;     /* the roster may change */
  double timeout_s;
  uint32_t resume;  /* take over the waiting link, whose plan is otherwise the same */
  uint32_t relinks; /* the sidecar heeds the link's `wants_new_link` */
  /* Release 0.1's plan ends here. */
  /* With TUG_ENGINE_SPANS: the atoms that each stream's frames hold, in rising order, up to the
   * first empty span. If there is none, they hold all. */
  tug_span frame_spans[TUG_MAX_STREAMS][TUG_MAX_SPANS];
  tug_plan_sums sums; /* with TUG_ENGINE_SUMS */
} tug_plan;

enum {
  TUG_ENGINE_WHOLE = 1,        /* unwrapped positions never split a molecule */
  TUG_ENGINE_EXPORTABLE = 2,   /* the arrays can be mapped with no staged copy */
  TUG_ENGINE_MPS = 4,          /* it runs under the Multi-Process Service */
  TUG_ENGINE_SEVERAL_GPUS = 8, /* its domains are in more than one CUDA context */
  TUG_ENGINE_WAITING = 16,     /* it holds a lost sidecar's link, whose plan is `plan` */
  TUG_ENGINE_SUMS = 32,        /* its hook reads a plan's `sums` */
  TUG_ENGINE_SPANS = 64        /* its hook reads a plan's `frame_spans` */
};

typedef struct tug_description {
  int32_t atom_count, domain_count;
  uint32_t space, fields, flags, reserved;
  uint8_t gpu_uuid[16];
  tug_handle topology;
  tug_handle state; /* what the clients last committed, if any have */
  tug_plan plan;
} tug_description;

typedef struct tug_summary {
  int32_t process, atom_count;
  uint32_t space;   /* valid once it has stepped */
  uint32_t stepped; /* whether there has been a post */
  int64_t step;
} tug_summary;

typedef struct tug_acceptance {
  uint64_t answered, posted; /* events in between were posted for an earlier sidecar */
  uint32_t resumed;          /* 0 if the link will be a new one */
  uint32_t reserved;
} tug_acceptance;

typedef struct tug_array_layout {
  tug_handle axis[3];
  uint32_t type;
  int32_t stride;
  double scale;
} tug_array_layout;

typedef struct tug_domain_layout {
  tug_handle slots;                        /* int32 by roster entry: its slot here, or -1 */
  tug_array_layout arrays[TUG_MAX_ARRAYS]; /* positions, corrections, velocities, images, fixed */
} tug_domain_layout;

typedef struct tug_layout {
  uint64_t generation;
  uint32_t staged; /* how many arrays are copies, made each step, of memory that cannot be mapped */
  uint32_t reserved;
  tug_handle link, exchange, snapshots;
  tug_domain_layout domains[TUG_MAX_DOMAINS]; /* for the in-place placement */
} tug_layout;

enum {
  TUG_EVENT_NEW_STEP = 1, /* it advances work and logs */
  TUG_EVENT_TOTALS = 2,   /* the total forces are those of totals_step */
  TUG_EVENT_FIRST = 4,    /* the link's first step: those before it may not have been steered */
  /* 8 marks centres from a hook of release 0.1, to a sidecar of that release. */
  TUG_EVENT_SUMMED =
      16 /* it brings sums, and only the listed atoms; never a first or earlier step */
};

/* One force evaluation, in angstrom and ps. */
typedef struct tug_event {
  uint64_t sequence; /* from 1 in each link */
  int64_t step, totals_step;
  uint64_t order; /* grows when atoms change slots */
  double time, dt, cell[9];
  uint32_t flags;
  /* With TUG_EVENT_FIRST: how many steps the engine made just before this one with no link serving
   * them. It is a difference of step numbers, stops at UINT32_MAX, and starts again when the step
   * goes back. It is 0 if the engine waited for the sidecar, and from a hook of release 0.1. */
  uint32_t missed_steps;
} tug_event;

typedef struct tug_reply {
  uint64_t sequence;
  double energy, virial[9], net_force[3];
  uint32_t relist; /* the link holds a new roster, in force from the next event */
  uint32_t reserved;
} tug_reply;

/* Says that an event, or its reply, is in the link. With its header it is 32 bytes, which ZeroMQ
 * sends and receives without allocating. */
typedef struct tug_notice {
  uint64_t sequence;
  int64_t step;
} tug_notice;

typedef struct tug_message {
  tug_header header;
  union {
    tug_refusal refusal;
    tug_description description;
    tug_summary summary;
    tug_plan plan;
    tug_acceptance acceptance;
    tug_layout layout;
    tug_notice notice;
  } body;
} tug_message;

#endif
