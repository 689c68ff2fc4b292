/* A job's hold on a simulation's name, from before its engine has registered it. Without one, two
 * jobs that start together under one name could each attach to the other's engine. */
#ifndef TUG_CLI_RESERVATION_H
#define TUG_CLI_RESERVATION_H

#include <mdtug/base.h>

typedef struct tug_reservation {
  char path[128];
  int lock;
} tug_reservation;

/* Fails if another job or a live simulation has the name. */
tug_status tug_reservation_take(const char *name, tug_reservation *reservation, tug_error *error);
void tug_reservation_release(tug_reservation *reservation);

#endif
