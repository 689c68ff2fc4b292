/* Line charts in SVG. Places on the page are in pixels, from the top left. */
#ifndef TUG_ANALYSIS_CHART_H
#define TUG_ANALYSIS_CHART_H

#include "hook/analysis/profile.h"

#include <stdbool.h>
#include <stdio.h>

enum { TUG_PAGE_WIDTH = 920, TUG_PAGE_MARGIN = 20 };
enum { TUG_BLUE, TUG_ORANGE, TUG_GREEN, TUG_RED = 6, TUG_GREY, TUG_COLOURS };
enum { TUG_SHADES = 12 };

typedef struct tug_label {
  char text[TUG_QUANTITY_SIZE + TUG_UNIT_SIZE + 32];
} tug_label;

/* As in "force (kcal/mol/deg)". The numerator and the unit may be empty. */
tug_label tug_label_of(const char *quantity, const char *numerator, const char *unit);

typedef struct tug_pen {
  int colour; /* below TUG_COLOURS */
  double width, opacity;
  const char *dashes; /* as SVG writes them, or NULL */
} tug_pen;

typedef struct tug_axis {
  const char *label;
  double low, high; /* start them at HUGE_VAL and -HUGE_VAL */
  double from, to;  /* where low and high are on the page; tug_chart_frame sets them */
} tug_axis;

typedef struct tug_chart {
  FILE *file;
  const char *id, *title;
  double left, top, width, height; /* with the title and the labels */
  tug_axis x, y;
  int points; /* of the path being drawn */
} tug_chart;

/* Entries that flow in lines between two margins. With no file, it only measures. */
typedef struct tug_legend {
  FILE *file;
  double left, right, x, y;
} tug_legend;

void tug_page_begin(FILE *file, double width, double height, const char *title);
void tug_page_heading(FILE *file, const char *text);
void tug_page_end(FILE *file);

/* `text` may be any bytes. A long one loses its beginning. */
void tug_legend_add(tug_legend *legend, tug_pen pen, const char *text);

/* An empty chart. */
tug_chart tug_chart_at(FILE *file, double left, double top, double width, double height);

/* Include every point, then draw the frame, then the paths, and then end the chart. */
void tug_chart_include(tug_chart *chart, double x, double y);
void tug_chart_frame(tug_chart *chart);
void tug_chart_end(tug_chart *chart);

/* A path is its points, and then one of stroke and fill. */
void tug_chart_point(tug_chart *chart, double x, double y);
void tug_chart_stroke(tug_chart *chart, tug_pen pen);
void tug_chart_fill(tug_chart *chart, tug_pen pen);

typedef void tug_chart_visitor(tug_chart *chart, double x, double y);

/* Passes the histogram's outline to tug_chart_include or tug_chart_point. */
void tug_chart_visit_histogram(tug_chart *chart, const tug_histogram *histogram,
                               tug_chart_visitor *visit);

/* A map is boxes, each set of which is then given one of `count` shades. */
void tug_chart_box(tug_chart *chart, double left, double right, double low, double high);
void tug_chart_shade(tug_chart *chart, int shade, int count);

/* The key to `count` shades, each `step` wide, at the right of the title. */
void tug_chart_key(tug_chart *chart, int count, double step);

#endif
