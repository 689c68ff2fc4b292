/* A checkpoint holds the recipe, the step and every atom's state. It does not depend on the back
 * end or on the domains. docs/engine.md has the layout. */
#ifndef ENGINE_CHECKPOINT_H
#define ENGINE_CHECKPOINT_H

#include "model.h"

/* Finds out before the run, not after it, that the file cannot be written. */
tug_status checkpoint_check_path(const char *path, tug_error *error);

/* Replaces the file whole, or leaves it as it was. */
tug_status checkpoint_write(const char *path, const model *m, tug_error *error);

/* Generates the model and restores its state. Free the model whatever the result. */
tug_status checkpoint_read(const char *path, model *m, tug_error *error);

#endif
