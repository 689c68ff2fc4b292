#include "hook/sidecar/variables/variable.h"

// clang-format off
#define EACH_TYPE(X)                                                                               \
  X(distance)                                                                                      \
  X(angle)                                                                                         \
  X(dihedral)                                                                                      \
  X(gyration) \
  X(rmsd) \
  X(coordination) \
  X(sum)
// clang-format on

#define DECLARE(name) extern const tug_variable_type tug_##name##_variable;
#define LIST(name) &tug_##name##_variable,
EACH_TYPE(DECLARE)
const tug_variable_type *const tug_variable_types[] = {EACH_TYPE(LIST) NULL};
