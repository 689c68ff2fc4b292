#include "hook/analysis/chart.h"

#include <math.h>
#include <string.h>

enum { LABEL_SIZE = 32, LONGEST_ENTRY = 64 };
static const double LETTER = 7.2; /* a generous width, since the viewer picks the font */

/* Each colour can be seen on both the light and the dark background. */
static const char *const colours[TUG_COLOURS] = {"#2f81d6", "#e0701a", "#1fa07a", "#cf5a9b",
                                                 "#8d6fe0", "#b39200", "#e04848", "#7d8794"};

/* From dark to light, so that their order survives in grey. */
static const char *const shades[TUG_SHADES] = {"#2b2a6e", "#2d4590", "#2a60a5", "#257aad",
                                               "#2393ab", "#2faaa0", "#52bd8d", "#7ecc79",
                                               "#aed66b", "#d8dd6e", "#f3e48c", "#fbf1c0"};

/* The page has its own background, so it is legible whatever it is shown on. */
static const char style[] =
    "text{fill:#24292f}.page{fill:#fff}.grid{stroke:#e4e7eb}.axis{stroke:#6e7781}\n"
    ".tick{fill:#57606a;font-size:12px}.title{font-size:15px;font-weight:bold}\n"
    "@media(prefers-color-scheme:dark){text{fill:#e6edf3}.page{fill:#0d1117}"
    ".grid{stroke:#262c36}.axis{stroke:#8b949e}.tick{fill:#9ea7b3}}";

/* The length of the UTF-8 character at `text`, or 0 if XML does not allow it. */
static int character_length(const unsigned char *text) {
  static const unsigned least[] = {0, 0x20, 0xa0, 0x800, 0x10000};
  int length = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
  unsigned code = length > 1 ? *text & (0xffu >> length) : *text;
  if (strnlen((const char *)text, (size_t)length) < (size_t)length)
    return 0;
  for (int i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  bool barred = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code < least[length] || code > 0x10ffff || barred ? 0 : length;
}

static void print_text(FILE *file, const char *text) {
  for (const char *end = text + strlen(text); text < end;) {
    int length = character_length((const unsigned char *)text);
    if (!length)
      fputs("\ufffd", file);
    else if (strchr("<>&", *text))
      fprintf(file, "&#%d;", *text);
    else
      fwrite(text, 1, (size_t)length, file);
    text += length ? length : 1;
  }
}

static void label(FILE *file, double x, double y, const char *attributes, const char *text) {
  fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
  print_text(file, text);
  fputs("</text>\n", file);
}

static void rule(FILE *file, const char *kind, double x1, double y1, double x2, double y2) {
  fprintf(file, "<line class=\"%s\" x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\"/>\n", kind, x1,
          y1, x2, y2);
}

static void close_stroke(FILE *file, tug_pen pen) {
  fprintf(file, "\" stroke=\"%s\" stroke-width=\"%g\" stroke-opacity=\"%.2g\"", colours[pen.colour],
          pen.width, pen.opacity);
  if (pen.dashes)
    fprintf(file, " stroke-dasharray=\"%s\"", pen.dashes);
  fputs("/>\n", file);
}

tug_label tug_label_of(const char *quantity, const char *numerator, const char *unit) {
  tug_label made;
  if (!*unit && !*numerator)
    snprintf(made.text, sizeof made.text, "%s", quantity);
  else
    snprintf(made.text, sizeof made.text, "%s (%s%s%s)", quantity, numerator,
             *numerator && *unit ? "/" : "", strcmp(unit, "A") == 0 ? "\u00c5" : unit);
  return made;
}

void tug_page_begin(FILE *file, double width, double height, const char *title) {
  fprintf(file,
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" "
          "viewBox=\"0 0 %g %g\" role=\"img\" font-family=\"Helvetica,Arial,sans-serif\" "
          "font-size=\"13\" fill=\"none\" stroke-linejoin=\"round\" stroke-linecap=\"round\">\n"
          "<title>",
          width, height, width, height);
  print_text(file, title);
  fprintf(file,
          "</title>\n<style>%s</style>\n"
          "<rect class=\"page\" width=\"%g\" height=\"%g\" rx=\"8\"/>\n",
          style, width, height);
}

void tug_page_heading(FILE *file, const char *text) {
  label(file, TUG_PAGE_MARGIN, TUG_PAGE_MARGIN + 10, "class=\"entry\"", text);
}

void tug_page_end(FILE *file) {
  fputs("</svg>\n", file);
}

void tug_legend_add(tug_legend *legend, tug_pen pen, const char *text) {
  char entry[LONGEST_ENTRY + 8];
  size_t length = strlen(text), cut = length > LONGEST_ENTRY ? length - LONGEST_ENTRY : 0;
  while (cut && (text[cut] & 0xc0) == 0x80)
    cut++;
  snprintf(entry, sizeof entry, "%s%s", cut ? "\u2026" : "", text + cut);
  double width = 44 + LETTER * (double)strlen(entry);
  if (legend->x + width > legend->right && legend->x > legend->left) {
    legend->x = legend->left;
    legend->y += 20;
  }
  if (legend->file) {
    fprintf(legend->file, "<path d=\"M%.1f %.1fh20", legend->x + 2, legend->y - 4);
    close_stroke(legend->file, pen);
    label(legend->file, legend->x + 30, legend->y, "class=\"entry\"", entry);
  }
  legend->x += width;
}

tug_chart tug_chart_at(FILE *file, double left, double top, double width, double height) {
  tug_axis empty = {.low = HUGE_VAL, .high = -HUGE_VAL};
  return (tug_chart){.file = file,
                     .left = left,
                     .top = top,
                     .width = width,
                     .height = height,
                     .x = empty,
                     .y = empty};
}

void tug_chart_include(tug_chart *chart, double x, double y) {
  chart->x.low = fmin(chart->x.low, x);
  chart->x.high = fmax(chart->x.high, x);
  chart->y.low = fmin(chart->y.low, y);
  chart->y.high = fmax(chart->y.high, y);
}

/* Leaves room around the data, and gives a constant some range. */
static void pad(tug_axis *axis, double fraction) {
  if (axis->low > axis->high)
    axis->low = axis->high = 0;
  double size = fmax(fabs(axis->low), fabs(axis->high)), span = axis->high - axis->low;
  double margin = span > fmax(1e-11 * size, 1e-30) ? fraction * span : fmax(1, 0.1 * size);
  axis->low -= margin;
  axis->high += margin;
}

static double place(const tug_axis *axis, double value) {
  return axis->from + (value - axis->low) / (axis->high - axis->low) * (axis->to - axis->from);
}

typedef struct ticks {
  double first, spacing; /* tick i is at (first + i) * spacing */
  int count, digits;
  double width; /* of the widest label */
} ticks;

static double tick_at(const ticks *marks, int i, char text[LABEL_SIZE]) {
  double value = (marks->first + i) * marks->spacing + 0; /* the sum is never -0 */
  const char *sign = value < 0 ? "\u2212" : "";
  snprintf(text, LABEL_SIZE, "%s%.*g", sign, marks->digits < 17 ? marks->digits : 17, fabs(value));
  return value;
}

/* At most `most` intervals, of 1, 2 or 5 times a power of ten. */
static ticks choose_ticks(const tug_axis *axis, double most) {
  double rough = (axis->high - axis->low) / most, power = pow(10, floor(log10(rough)));
  double ratio = rough / power, size = fmax(fabs(axis->low), fabs(axis->high));
  ticks marks = {.spacing = power * (ratio > 5 ? 10 : ratio > 2 ? 5 : ratio > 1 ? 2 : 1)};
  marks.first = ceil(axis->low / marks.spacing);
  marks.count = (int)(floor(axis->high / marks.spacing) - marks.first) + 1;
  marks.digits = (int)fmax(7, log10(size / power) + 1);
  for (int i = 0; i < marks.count; i++) {
    char text[LABEL_SIZE];
    bool negative = tick_at(&marks, i, text) < 0; /* the minus sign takes three bytes */
    marks.width = fmax(marks.width, LETTER * (double)(strlen(text) - (negative ? 2 : 0)));
  }
  return marks;
}

void tug_chart_frame(tug_chart *chart) {
  FILE *file = chart->file;
  tug_axis *x = &chart->x, *y = &chart->y;
  pad(x, 0.02);
  pad(y, 0.05);
  y->from = chart->top + chart->height - 48;
  y->to = chart->top + 30;
  ticks up = choose_ticks(y, 8);
  x->from = chart->left + 34 + fmax(up.width, 3 * LETTER);
  x->to = chart->left + chart->width - 16;
  ticks across = choose_ticks(x, fmin(12, (x->to - x->from) / 42));
  across = choose_ticks(x, fmin(12, (x->to - x->from) / fmax(42, across.width + 14)));

  fprintf(file, "<g id=\"%s\">\n", chart->id);
  label(file, chart->left, chart->top + 16, "class=\"title\"", chart->title);
  char text[LABEL_SIZE];
  for (int i = 0; i < up.count; i++) {
    double at = place(y, tick_at(&up, i, text));
    rule(file, "grid", x->from, at, x->to, at);
    label(file, x->from - 8, at + 4, "class=\"tick\" text-anchor=\"end\"", text);
  }
  for (int i = 0; i < across.count; i++) {
    double at = place(x, tick_at(&across, i, text));
    rule(file, "axis", at, y->from, at, y->from + 4);
    label(file, at, y->from + 18, "class=\"tick\" text-anchor=\"middle\"", text);
  }
  rule(file, "axis", x->from, y->from, x->to, y->from);
  label(file, (x->from + x->to) / 2, y->from + 39, "text-anchor=\"middle\"", x->label);
  label(file, -(y->from + y->to) / 2, chart->left + 12,
        "text-anchor=\"middle\" transform=\"rotate(-90)\"", y->label);
}

void tug_chart_end(tug_chart *chart) {
  fputs("</g>\n", chart->file);
}

void tug_chart_point(tug_chart *chart, double x, double y) {
  fprintf(chart->file, "%s%.1f,%.1f", chart->points++ ? " " : "<path d=\"M", place(&chart->x, x),
          place(&chart->y, y));
}

void tug_chart_stroke(tug_chart *chart, tug_pen pen) {
  if (chart->points == 1) {
    fputs("h0", chart->file); /* its round caps make a dot */
    pen.width = 5;
  }
  if (chart->points)
    close_stroke(chart->file, pen);
  chart->points = 0;
}

void tug_chart_fill(tug_chart *chart, tug_pen pen) {
  if (chart->points)
    fprintf(chart->file, "z\" fill=\"%s\" fill-opacity=\"%.2g\"/>\n", colours[pen.colour],
            pen.opacity);
  chart->points = 0;
}

void tug_chart_visit_histogram(tug_chart *chart, const tug_histogram *histogram,
                               tug_chart_visitor *visit) {
  if (!histogram->count)
    return;
  visit(chart, histogram->low, 0);
  for (int i = 0; i < histogram->count; i++)
    visit(chart, histogram->low + (i + 0.5) * histogram->width, histogram->density[i]);
  visit(chart, histogram->low + histogram->count * histogram->width, 0);
}

void tug_chart_box(tug_chart *chart, double left, double right, double low, double high) {
  double x = place(&chart->x, left);
  fprintf(chart->file, "%sM%.1f %.1fH%.1fV%.1fH%.1fz", chart->points++ ? "" : "<path d=\"", x,
          place(&chart->y, low), place(&chart->x, right), place(&chart->y, high), x);
}

static const char *shade_of(int shade, int count) {
  return shades[count > 1 ? shade * (TUG_SHADES - 1) / (count - 1) : 0];
}

void tug_chart_shade(tug_chart *chart, int shade, int count) {
  if (chart->points)
    fprintf(chart->file, "\" fill=\"%s\" shape-rendering=\"crispEdges\"/>\n",
            shade_of(shade, count));
  chart->points = 0;
}

void tug_chart_key(tug_chart *chart, int count, double step) {
  enum { BOX = 11 };
  char text[LABEL_SIZE];
  snprintf(text, sizeof text, "%g kcal/mol", count * step);
  double right = chart->x.to - 0.85 * LETTER * (double)strlen(text), left = right - BOX * count;
  for (int i = 0; i < count; i++)
    fprintf(chart->file, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n",
            left + BOX * i, chart->top + 6, BOX, BOX, shade_of(i, count));
  label(chart->file, left - 4, chart->top + 16, "class=\"tick\" text-anchor=\"end\"", "0");
  label(chart->file, right + 4, chart->top + 16, "class=\"tick\"", text);
}
