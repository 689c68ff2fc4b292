#include "hook/sidecar/clients/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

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
  char text[32] = "null";
  if (isfinite(value))
    snprintf(text, sizeof text, "%.*g", report->json ? 15 : 6, value);
  /* YAML 1.1 reads 1e-05 as text: its numbers need a point before an exponent. */
  if (!report->json && strchr(text, 'e') && !strchr(text, '.'))
    snprintf(text, sizeof text, "%.1e", value);
  fprintf(report->to, "%s%s", before, text);
}

static const char *gap(const tug_report *report) {
  return report->json ? "" : " ";
}

static bool has_only(const char *text, const char *characters) {
  return text[strspn(text, characters)] == 0;
}

/* Whether some version of YAML could read the bare word as a number, a date, a switch or null. */
static bool looks_typed(const char *text) {
  static const char *const words[] = {"y",  "n",   "yes",  "no",   "true", "false",
                                      "on", "off", "null", ".inf", ".nan"};
  const char *unsigned_text = *text == '-' ? text + 1 : text;
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if (strcasecmp(unsigned_text, words[i]) == 0)
      return true;
  if (unsigned_text[0] == '0' && unsigned_text[1] && strchr("xob", unsigned_text[1]))
    return has_only(unsigned_text + 2, "0123456789abcdefABCDEF_");
  return has_only(text, "0123456789._-eE");
}

static bool is_plain_yaml(const char *text) {
  return has_only(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/") &&
         !looks_typed(text);
}

/* Gives the length of the UTF-8 character at `text`, or 0 if the bytes there are not one. */
static int decode(const unsigned char *text, uint32_t *code) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  *code = *text;
  if (*text < 0x80)
    return 1;
  if (*text < 0xc0 || *text >= 0xf8)
    return 0;
  int length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
  *code &= 0x7fU >> length;
  for (int i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    *code = *code << 6 | (text[i] & 0x3fU);
  }
  bool surrogate = *code >= 0xd800 && *code < 0xe000;
  return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* Control characters, and what YAML takes for a line break or does not allow in a file. */
static bool needs_escape(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
         code == 0xfeff || code == 0xfffe || code == 0xffff;
}

/* One form serves YAML and JSON. Both must be UTF-8, which a path need not be, so a stray byte
 * becomes the replacement character. */
static void write_quoted(FILE *to, const char *text) {
  fputc('"', to);
  for (const unsigned char *at = (const unsigned char *)text; *at;) {
    uint32_t code;
    int length = decode(at, &code);
    if (!length)
      fputs("\\ufffd", to);
    else if (needs_escape(code))
      fprintf(to, "\\u%04" PRIx32, code);
    else if (code == '"' || code == '\\')
      fprintf(to, "\\%c", *at);
    else
      fwrite(at, 1, (size_t)length, to);
    at += length ? length : 1;
  }
  fputc('"', to);
}

void tug_report_text(tug_report *report, const char *name, const char *value) {
  start_value(report, name);
  fputs(gap(report), report->to);
  if (!report->json && is_plain_yaml(value))
    fputs(value, report->to);
  else
    write_quoted(report->to, value);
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

void tug_report_numbers(tug_report *report, const char *name, const double *values, int count) {
  start_value(report, name);
  fputs(gap(report), report->to);
  for (int i = 0; i < count; i++)
    write_number(report, i ? ", " : "[", values[i]);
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
