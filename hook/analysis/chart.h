/* Line charts in SVG. Places on the page are in pixels, from the top left. */
#ifndef TUG_ANALYSIS_CHART_H
#define TUG_ANALYSIS_CHART_H

#include <stdbool.h>
#include <stdio.h>

enum { TUG_COLOURS = 8 };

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
void tug_page_end(FILE *file);

/* `text` may be any bytes. A long one loses its beginning. */
void tug_legend_add(tug_legend *legend, tug_pen pen, const char *text);

/* Include every point, then draw the frame, then the paths, and then end the chart. */
void tug_chart_include(tug_chart *chart, double x, double y);
void tug_chart_frame(tug_chart *chart);
void tug_chart_end(tug_chart *chart);

/* A path is its points, and then one of stroke and fill. */
void tug_chart_point(tug_chart *chart, double x, double y);
void tug_chart_stroke(tug_chart *chart, tug_pen pen);
void tug_chart_fill(tug_chart *chart, tug_pen pen);

#endif
