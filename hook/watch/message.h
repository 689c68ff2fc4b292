/* The JSON messages that go to pages. Each is an object with a `type`. */
#ifndef TUG_WATCH_MESSAGE_H
#define TUG_WATCH_MESSAGE_H

#include "hook/base/error.h"
#include "hook/sidecar/clients/report.h"

typedef struct tug_message_text {
  char *text; /* to be freed */
  size_t bytes;
} tug_message_text;

/* False if there is no memory. The message must stay where it is until it is ended. */
static inline bool tug_message_begin(tug_message_text *message, tug_report *report,
                                     const char *type) {
  *message = (tug_message_text){0};
  *report = (tug_report){open_memstream(&message->text, &message->bytes), .json = true};
  if (!report->to)
    return false;
  tug_report_open(report, NULL, '{');
  tug_report_text(report, "type", type);
  return true;
}

static inline void tug_message_end(tug_report *report) {
  tug_report_close(report, '{');
  fclose(report->to);
}

#endif
