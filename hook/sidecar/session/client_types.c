#include "hook/sidecar/biases/bias.h"

// clang-format off
#define EACH_TYPE(BIAS, CLIENT)                                                                    \
  BIAS(smd)                                                                                        \
  CLIENT(stream)                                                                                   \
  BIAS(distance)                                                                                   \
  BIAS(force)                                                                                      \
  BIAS(position)                                                                                   \
  BIAS(wall)                                                                                       \
  CLIENT(plugin)                                                                                   \
  CLIENT(remote)                                                                                   \
  CLIENT(plumed)                                                                                   \
  BIAS(harmonic)                                                                                   \
  BIAS(metadynamics)                                                                               \
  BIAS(abf)                                                                                        \
  BIAS(record)
// clang-format on

#define DECLARE_BIAS(name) extern const tug_bias_type tug_##name##_bias;
#define DECLARE_CLIENT(name) extern const tug_client_type tug_##name##_client;
#define LIST_BIAS(name) &tug_##name##_bias.client,
#define LIST_CLIENT(name) &tug_##name##_client,

EACH_TYPE(DECLARE_BIAS, DECLARE_CLIENT)
const tug_client_type *const tug_client_types[] = {EACH_TYPE(LIST_BIAS, LIST_CLIENT) NULL};
