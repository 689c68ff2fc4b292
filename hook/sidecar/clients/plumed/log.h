/* What the log of a parsed input tells. It names each action, whatever file or shortcut it came
 * from, and PLUMED has no command that does. */
#ifndef TUG_CLIENTS_PLUMED_LOG_H
#define TUG_CLIENTS_PLUMED_LOG_H

#include <mdtug/base.h>

#include <stdbool.h>

/* Fails for an action that a sidecar cannot serve. */
tug_status tug_plumed_log_refuse(const char *log, int variable_count, tug_error *error);

/* Whether an action may read the cell, though it names no atom. */
bool tug_plumed_log_uses_cell(const char *log);

/* Whether the bias depends on the same atoms at every step. */
bool tug_plumed_log_is_steady(const char *log);

/* The least common multiple of the biases' own strides. */
int64_t tug_plumed_log_bias_stride(const char *log);

/* Reads the next action's stride, and returns where to go on from, or NULL if there is none. */
const char *tug_plumed_log_next_stride(const char *log, int64_t *stride);

#endif
