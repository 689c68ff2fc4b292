/* The list of this process's hooks. A fork gives the child a copy of each, with the parent's shared
 * memory but none of its threads, and the list lets that copy be cut off from the parent's run. */
#ifndef TUG_CORE_PROCESS_H
#define TUG_CORE_PROCESS_H

#include "hook/core/hook_state.h"

void tug_process_add(tug_hook *hook);
void tug_process_remove(tug_hook *hook); /* safe for one that was not added */
bool tug_process_has_name(const char *name);

#endif
