/* The steering clients' state as one page of bytes, which the simulation keeps. A link has two
 * pages, and each reply writes the one that the reply before did not, so one is always whole. */
#ifndef TUG_MASTER_STATE_PAGE_H
#define TUG_MASTER_STATE_PAGE_H

#include "hook/sidecar/master/client_list.h"

/* 0 if no client steers. */
uint32_t tug_state_page_bytes(const tug_client_list *clients);

/* For a new link, or one that is taken over: nothing is known to be in its pages. */
void tug_state_page_forget(const tug_client_list *clients);
void tug_state_page_save(const tug_client_list *clients, uint64_t roster_digest,
                         char *const pages[2], uint64_t sequence);

/* Puts a client's waiting changes into both pages, since either may be the one that counts. */
void tug_state_page_amend(const tug_client_list *clients, const tug_client *client,
                          char *const pages[2]);

typedef struct tug_restoration {
  uint64_t roster_digest;
  uint64_t first_identity; /* of the page's first record, or 0 if it has none */
  bool same_clients;       /* each record went to a client, and each client got one */
  bool migrated;           /* the page was written by release 0.1.0 */
} tug_restoration;

/* Gives each client the record with its identity, if there is one. */
tug_status tug_state_page_restore(tug_client_list *clients, const void *page, size_t bytes,
                                  tug_restoration *restoration, tug_error *error);

#endif
