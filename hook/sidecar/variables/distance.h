/* The settings of the distance variable, which the presets make from their own keys. */
#ifndef TUG_VARIABLES_DISTANCE_H
#define TUG_VARIABLES_DISTANCE_H

#include "hook/sidecar/variables/variable.h"

typedef struct tug_distance_settings {
  tug_variable_inputs inputs;
  double direction[3]; /* of any length; zero if there is none */
  int nearest;
  tug_numbers point; /* none, or three */
} tug_distance_settings;

extern const tug_variable_type tug_distance_variable;
extern const char *const tug_distance_images[];

/* `at` is the offset of the settings in the struct that the keys fill. */
// clang-format off
#define TUG_DISTANCE_KEYS(at)                                                                      \
  {"direction", TUG_KEY_DIRECTION, (at) + offsetof(tug_distance_settings, direction),              \
   .help = "only the part along this counts, with its sign", .example = "[0, 0, 1]"},              \
  {"image", TUG_KEY_CHOICE, (at) + offsetof(tug_distance_settings, nearest),                       \
   .choices = tug_distance_images, .help = "which periodic image is measured to"}
// clang-format on

#endif
