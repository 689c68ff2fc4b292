/* The history of an adaptive bias: a header, and then all its hills or samples, in the order in
 * which it felt them. The bias follows from these alone, bit for bit. docs/adaptive.md has the
 * format, which is in the machine's byte order. */
#ifndef TUG_ADAPTIVE_HISTORY_H
#define TUG_ADAPTIVE_HISTORY_H

#include "hook/base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define TUG_HISTORY_TITLE "# mdtug history, version "
#define TUG_HISTORY_SUFFIX ".history"
#define TUG_GAS_CONSTANT 0.0019872043 /* kcal/mol/K */

enum { TUG_ADAPTIVE_AXES = 3 };
typedef enum tug_adaptive_method { TUG_METADYNAMICS = 1, TUG_ABF } tug_adaptive_method;

typedef struct tug_history_axis {
  char name[48], unit[16];
  double period;                 /* 0 if the variable has none */
  double width;                  /* of a hill, as its sigma, or of a bin */
  double lower, upper, coupling; /* for ABF */
} tug_history_axis;

typedef struct tug_history_header {
  char title[32];
  uint64_t identity; /* of the bias; the variables' names are no part of it */
  uint32_t method, axis_count;
  double temperature, bias_factor;
  tug_history_axis axes[TUG_ADAPTIVE_AXES];
} tug_history_header;

/* A hill's values are its centre, its height and the bias that its walker felt there. A sample's
 * are the variables, the extended variables and their velocities. A file holds only those. */
typedef struct tug_record {
  int64_t step;      /* the bias feels it from the next step on */
  uint32_t walker;   /* the number of the walker that made it; 0 if there are no walkers */
  uint32_t imported; /* 1 if that is another than the one whose history this is */
  double values[3 * TUG_ADAPTIVE_AXES];
} tug_record;

/* Start it zeroed. Errors name the file. */
typedef struct tug_history {
  bool open;
  int descriptor;
  char path[PATH_MAX + 32];
  tug_history_header header;
  int64_t count; /* of whole records */
} tug_history;

/* Of ABF's spring along axis `a`, in kcal/mol/U^2. */
static inline double tug_spring_constant(const tug_history_header *header, uint32_t a) {
  double coupling = header->axes[a].coupling;
  return TUG_GAS_CONSTANT * header->temperature / (coupling * coupling);
}

/* Zeroed, but for these. */
tug_history_header tug_history_header_make(tug_adaptive_method method, int axis_count);

/* To read one that exists. Close it even after a failure. */
tug_status tug_history_open(tug_history *history, const char *path, tug_error *error);

/* To read and write one of the bias with this header. An absent or empty file becomes one. */
tug_status tug_history_continue(tug_history *history, const char *path,
                                const tug_history_header *header, tug_error *error);
void tug_history_close(tug_history *history);

/* Where record `index` starts in a file. */
int64_t tug_history_offset(const tug_history_header *header, int64_t index);

/* Gives the records from `first` up to `end` to `visit`, until that sets `stop` or fails. A record
 * with a value that no bias could have written is a failure. */
typedef tug_status tug_record_visitor(const tug_record *record, void *context, bool *stop,
                                      tug_error *error);
tug_status tug_history_visit(const tug_history *history, int64_t first, int64_t end,
                             tug_record_visitor *visit, void *context, tug_error *error);
tug_status tug_history_read(const tug_history *history, int64_t index, tug_record *record,
                            tug_error *error);

/* Writes `count` records in the places from `first` on. */
tug_status tug_history_write(tug_history *history, int64_t first, const tug_record *records,
                             int64_t count, tug_error *error);
tug_status tug_history_truncate(tug_history *history, int64_t count, tug_error *error);

#endif
