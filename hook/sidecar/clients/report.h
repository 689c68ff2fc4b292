/* Named values for `mdtug status`, written as they come, as text or as JSON. */
#ifndef TUG_CLIENTS_REPORT_H
#define TUG_CLIENTS_REPORT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct tug_report {
  FILE *to;
  bool json;
  bool scene; /* it is for `mdtug watch`, and has what that draws */
  int depth;
  bool fresh; /* nothing has been written at this depth yet */
} tug_report;

/* Names are lower case, with a unit where there is one, and are promised once released. */
void tug_report_text(tug_report *report, const char *name, const char *value);
void tug_report_integer(tug_report *report, const char *name, int64_t value);
void tug_report_number(tug_report *report, const char *name, double value);
void tug_report_numbers(tug_report *report, const char *name, const double *values, int count);
void tug_report_switch(tug_report *report, const char *name, bool value);

/* `bracket` is '{' for a record, which has no name, or '[' for a list of records. */
void tug_report_open(tug_report *report, const char *name, char bracket);
void tug_report_close(tug_report *report, char bracket);

#endif
