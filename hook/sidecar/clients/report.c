#include "hook/sidecar/clients/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

/* As text, a report is YAML: one value on a line, and each record of a list led by a dash. */
static void start_value(tug_report *report, const char *name) {
  if (report->json)
    fprintf(report->to, "%s\"%s\": ", report->fresh ? "" : ", ", name);
  else
    fprintf(report->to, "%s%s:", report->depth < 2 ? "" : report->fresh ? "- " : "  ", name);
  report->fresh = false;
}

static void end_value(tug_report *report) {
  if (!report->json)
    fputc('\n', report->to);
}

static void write_number(tug_report *report, const char *before, double value) {
  if (isfinite(value))
    fprintf(report->to, "%s%.*g", before, report->json ? 15 : 6, value);
  else
    fprintf(report->to, "%snull", before);
}

static const char *gap(const tug_report *report) {
  return report->json ? "" : " ";
}

void tug_report_text(tug_report *report, const char *name, const char *value) {
  bool plain = !report->json && *value;
  for (const char *c = value; *c; c++)
    plain &= isalnum((unsigned char)*c) || *c == '-' || *c == '_' || *c == '.' || *c == '/';
  start_value(report, name);
  fprintf(report->to, "%s%s", gap(report), plain ? "" : "\"");
  for (const unsigned char *c = (const unsigned char *)value; *c; c++)
    fprintf(report->to, iscntrl(*c) ? "\\u%04x" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
  fputs(plain ? "" : "\"", report->to);
  end_value(report);
}

void tug_report_integer(tug_report *report, const char *name, int64_t value) {
  start_value(report, name);
  fprintf(report->to, "%s%" PRId64, gap(report), value);
  end_value(report);
}

void tug_report_number(tug_report *report, const char *name, double value) {
  start_value(report, name);
  write_number(report, gap(report), value);
  end_value(report);
}

void tug_report_vector(tug_report *report, const char *name, const double value[3]) {
  start_value(report, name);
  fputs(gap(report), report->to);
  for (int c = 0; c < 3; c++)
    write_number(report, c ? ", " : "[", value[c]);
  fputc(']', report->to);
  end_value(report);
}

void tug_report_switch(tug_report *report, const char *name, bool value) {
  start_value(report, name);
  fprintf(report->to, "%s%s", gap(report), value ? "true" : "false");
  end_value(report);
}

void tug_report_open(tug_report *report, const char *name, char bracket) {
  if (name) {
    start_value(report, name);
    end_value(report);
  } else if (report->json && report->depth && !report->fresh) {
    fputs(", ", report->to);
  }
  if (report->json)
    fputc(bracket, report->to);
  report->depth++;
  report->fresh = true;
}

void tug_report_close(tug_report *report, char bracket) {
  report->depth--;
  report->fresh = false;
  if (report->json)
    fprintf(report->to, "%c%s", bracket == '{' ? '}' : ']', report->depth ? "" : "\n");
}
