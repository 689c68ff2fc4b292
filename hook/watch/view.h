/* The atoms that one page shows, wrapped, as the two binary messages that page/link.js reads. */
#ifndef TUG_WATCH_VIEW_H
#define TUG_WATCH_VIEW_H

#include "hook/molecule/model/wrapping.h"
#include "hook/molecule/select/select.h"
#include "hook/watch/source.h"

enum { TUG_MOST_REQUEST_BYTES = 4096 };

/* Empty texts leave the choice to the view. */
typedef struct tug_view_wish {
  char select[TUG_MOST_REQUEST_BYTES], center[TUG_MOST_REQUEST_BYTES];
  bool trace; /* polymers are shown by one atom of each residue */
} tug_view_wish;

typedef struct tug_view {
  tug_view_wish wish; /* with the choices that were left to it filled in */
  tug_frame frame;
  double *points; /* the frame as selections take it */
  tug_selection *selection;
  int32_t *ids, count; /* those that are shown */
  int32_t *places;     /* by id: the place in `ids`, or -1 */
  int32_t *centered, *moved;
  tug_wrapping wrapping;
  tug_pbc *plan;   /* NULL if there is no cell */
  uint64_t digest; /* of the ids that the page has */
  /* The messages. That of the atoms has no bytes if the page has them already. */
  tug_message_text atoms, positions;
} tug_view;

/* All of these but tug_view_destroy need the source's lock, and a structure. */

/* `*made` is NULL if there is no frame yet. */
tug_status tug_view_create(tug_source *source, const tug_view_wish *wish, int64_t number,
                           tug_view **made, tug_error *error);
void tug_view_destroy(tug_view *view);

/* Makes the messages for a frame. If that was not to be had, they have no bytes. */
tug_status tug_view_take(tug_view *view, tug_source *source, int64_t number, tug_error *error);

#endif
