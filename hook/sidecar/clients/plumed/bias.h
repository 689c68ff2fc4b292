/* PLUMED's bias for one force evaluation. It deposits and prints nothing. */
#ifndef TUG_CLIENTS_PLUMED_BIAS_H
#define TUG_CLIENTS_PLUMED_BIAS_H

#include "hook/sidecar/clients/client.h"
#include "hook/sidecar/clients/plumed/trial.h"
#include "hook/sidecar/variables/exported.h"

/* Start it zeroed. */
typedef struct tug_plumed_bias {
  tug_plumed plumed;
  const tug_plumed_needs *needs;
  tug_exported *variables;
  double scales[TUG_MAX_LISTED]; /* each variable's unit, in PLUMED's */
  int32_t atom_count;
  int32_t *places; /* by id: where the atom is in the needs, or INT32_MAX */
  /* The last step's first evaluation. The arrays are planar, and hold the steady atoms. */
  struct {
    bool valid;
    double cell[9], *positions, *forces, energy, virial[9];
    double values[TUG_MAX_LISTED], derivatives[TUG_MAX_LISTED];
    double shift; /* what that step's update added to its energy, or NaN until it is needed */
  } last;
} tug_plumed_bias;

/* Close it even if this fails. */
tug_status tug_plumed_bias_open(tug_plumed_bias *bias, const tug_plumed_setup *setup,
                                const tug_plumed_needs *needs, tug_exported *variables,
                                tug_error *error);
void tug_plumed_bias_close(tug_plumed_bias *bias);

/* Sets the client's forces, energy and virial, and the variables' derivatives. With `is_step`,
 * PLUMED is then ready for `update`, and the answer is remembered for the step's repeats. */
tug_status tug_plumed_bias_evaluate(tug_plumed_bias *bias, tug_client *client,
                                    const tug_evaluation *evaluation, bool is_step,
                                    tug_error *error);

/* Of the cell, the variables and the first few atoms, which is enough to recognise a step's
 * coordinates. */
uint64_t tug_plumed_bias_digest(const tug_client *client, const tug_plumed_needs *needs,
                                const tug_exported *variables, const tug_evaluation *evaluation);

#endif
