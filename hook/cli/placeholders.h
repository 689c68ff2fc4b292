/* How a replica's engine learns which one it is: from {replica} and the like in its command, and
 * from its environment. */
#ifndef TUG_CLI_PLACEHOLDERS_H
#define TUG_CLI_PLACEHOLDERS_H

#include "hook/sidecar/config/config.h"

/* Sets the environment, and gives a copy of `command` with the values in place. Both lists end with
 * NULL. Free the copy even if this fails. */
tug_status tug_placeholders_fill(const tug_config *config, int slot, char *const *command,
                                 char ***filled, tug_error *error);
void tug_placeholders_free(char **filled);

/* Whether the command is another for each replica. */
bool tug_placeholders_tell_apart(const tug_config *config, char *const *command);

/* " target=12 k=5", cut short if it must be. */
typedef struct tug_window_text {
  char text[400];
} tug_window_text;

tug_window_text tug_window_describe(const tug_replica *replica);

#endif
