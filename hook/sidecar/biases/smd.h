/* SMD's parameters, which released.c fills too. Its variables are x, y and z of the centre of mass,
 * and each holds its own component of the direction and of the reference. */
#ifndef TUG_BIASES_SMD_H
#define TUG_BIASES_SMD_H

#include "hook/sidecar/biases/driver/driver.h"

enum {
  TUG_SMD_K = TUG_OWN,
  TUG_SMD_K2,
  TUG_SMD_DIRECTION,
  TUG_SMD_REFERENCE,
  TUG_SMD_TRAVEL,
  TUG_SMD_PARAMETERS
};

extern const tug_bias_type tug_smd_bias;

#endif
