/* The hook's answers to what a sidecar sends. These run on the service thread, under the mutex. */
#ifndef TUG_CORE_REQUESTS_H
#define TUG_CORE_REQUESTS_H

#include "hook/core/hook_state.h"

/* Answers one message, with a refusal if need be. */
void tug_requests_answer(tug_hook *hook, tug_receipt receipt, const tug_peer *peer,
                         const tug_message *message);

/* The sidecar that was talking is dead. */
void tug_requests_forget_sidecar(tug_hook *hook);

#endif
