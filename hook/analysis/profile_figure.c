#include "hook/analysis/profile_figure.h"

#include <math.h>

enum { HEIGHT = 320, ROW = HEIGHT + 38, TOP = 46, MOST_DRAWN = 1000 };
enum { MARGIN = TUG_PAGE_MARGIN, FULL = TUG_PAGE_WIDTH - 2 * MARGIN, HALF = (FULL - MARGIN) / 2 };

static const tug_pen final_pen = {TUG_GREEN, 2.5, 1, NULL}, band_pen = {TUG_GREEN, 9, 0.25, NULL};
static const tug_pen sound_pen = {TUG_BLUE, 2, 1, NULL}, weak_pen = {TUG_RED, 2, 1, NULL};

/* Charts fill the page two to a row. With no file, they are only counted. */
typedef struct page {
  FILE *file;
  const tug_profile *profile;
  int place;
} page;

static tug_chart next_chart(page *self, bool wide, const char *id, const char *title) {
  int row = self->place / 2, column = self->place % 2;
  tug_chart chart = tug_chart_at(self->file, MARGIN + column * (HALF + MARGIN), TOP + row * ROW,
                                 wide ? FULL : HALF, HEIGHT);
  self->place += wide ? 2 : 1;
  chart.id = id;
  chart.title = title;
  return chart;
}

static tug_legend legend_under(const tug_chart *chart) {
  return (tug_legend){chart->file, chart->left, chart->left + chart->width + MARGIN, chart->left,
                      chart->top + HEIGHT + 14};
}

/* Summing over the other variables lowers a curve by about this much. */
static double depth_along(const tug_profile *profile, int a) {
  ptrdiff_t index[TUG_MOST_AXES] = {-1, -1, -1};
  double least = 0;
  for (index[a] = 0; (size_t)index[a] < profile->axes[a].count && profile->axis_count > 1;
       index[a]++)
    least = fmin(least, tug_profile_marginal(profile, profile->free_energy, index));
  return -least;
}

/* With a pen it draws, and lifts the line where there is no estimate. With none it includes. */
static void trace_curve(tug_chart *chart, const tug_profile *profile, const double *values, int a,
                        const tug_pen *pen) {
  double depth = depth_along(profile, a);
  const tug_profile_axis *axis = &profile->axes[a];
  ptrdiff_t index[TUG_MOST_AXES] = {-1, -1, -1};
  for (size_t i = 0; i < axis->count; i += axis->count / MOST_DRAWN + 1) {
    index[a] = (ptrdiff_t)i;
    double value = tug_profile_marginal(profile, values, index) + depth;
    if (!isnan(value))
      (pen ? tug_chart_point : tug_chart_include)(chart, axis->first + (double)i * axis->spacing,
                                                  value);
    else if (pen)
      tug_chart_stroke(chart, *pen);
  }
  if (pen)
    tug_chart_stroke(chart, *pen);
}

static void trace_band(tug_chart *chart, const tug_profile *profile, tug_chart_visitor *visit) {
  const double *value = profile->free_energy, *error = profile->error;
  size_t every = profile->count / MOST_DRAWN + 1;
  for (size_t first = 0, end; first < profile->count; first = end + every) {
    for (end = first; end < profile->count && isfinite(value[end] + error[end]); end += every)
      visit(chart, tug_profile_coordinate(profile, end, 0), value[end] + error[end]);
    for (size_t i = end; i > first; i -= every)
      visit(chart, tug_profile_coordinate(profile, i - every, 0),
            value[i - every] - error[i - every]);
    tug_chart_fill(chart, band_pen);
  }
}

static void draw_curve(tug_chart chart, const tug_profile *profile) {
  tug_label x = tug_profile_axis_label(profile, 0);
  chart.x.label = x.text;
  chart.y.label = "free energy (kcal/mol)";
  trace_band(&chart, profile, tug_chart_include);
  trace_curve(&chart, profile, profile->free_energy, 0, NULL);
  tug_chart_frame(&chart);
  trace_band(&chart, profile, tug_chart_point);
  trace_curve(&chart, profile, profile->free_energy, 0, &final_pen);
  tug_legend legend = legend_under(&chart);
  tug_legend_add(&legend, band_pen, "standard error of the difference from the zero");
  tug_chart_end(&chart);
}

static void draw_stages(tug_chart chart, const tug_profile *profile, int a) {
  static const int colours[TUG_MOST_STAGES] = {TUG_ORANGE, 4, TUG_BLUE, TUG_GREY};
  tug_label x = tug_profile_axis_label(profile, a);
  chart.x.label = x.text;
  chart.y.label = "free energy (kcal/mol)";
  trace_curve(&chart, profile, profile->free_energy, a, NULL);
  for (int s = 0; s < profile->stage_count; s++)
    trace_curve(&chart, profile, profile->stages[s].free_energy, a, NULL);
  tug_chart_frame(&chart);
  tug_legend legend = legend_under(&chart);
  for (int s = 0; s < profile->stage_count; s++) {
    tug_pen pen = {colours[s], 1.3, 1, NULL};
    trace_curve(&chart, profile, profile->stages[s].free_energy, a, &pen);
    tug_legend_add(&legend, pen, profile->stages[s].label);
  }
  trace_curve(&chart, profile, profile->free_energy, a, &final_pen);
  tug_legend_add(&legend, final_pen, "all");
  tug_chart_end(&chart);
}

static void draw_histograms(tug_chart chart, const tug_profile *profile) {
  tug_label x = tug_profile_axis_label(profile, 0);
  chart.x.label = x.text;
  chart.y.label = "density";
  for (size_t i = 0; i < profile->histogram_count; i++)
    tug_chart_visit_histogram(&chart, &profile->histograms[i], tug_chart_include);
  tug_chart_frame(&chart);
  for (size_t i = 0; i < profile->histogram_count; i++) {
    tug_chart_visit_histogram(&chart, &profile->histograms[i], tug_chart_point);
    tug_chart_stroke(&chart, (tug_pen){(int)(i % TUG_COLOURS), 1.5, 0.9, NULL});
  }
  tug_chart_end(&chart);
}

/* A line from one window to the other: at the height of their overlap, or in the plane. */
static void trace_pair(tug_chart *chart, const tug_profile_overlap *pair, bool in_plane,
                       tug_chart_visitor *visit) {
  visit(chart, pair->from[0], in_plane ? pair->from[1] : pair->overlap);
  visit(chart, pair->to[0], in_plane ? pair->to[1] : pair->overlap);
}

static void draw_overlaps(tug_chart chart, const tug_profile *profile) {
  bool in_plane = profile->axis_count > 1;
  const tug_profile_overlap *first = profile->overlaps, *end = first + profile->overlap_count;
  tug_label x = tug_profile_axis_label(profile, 0), y = tug_profile_axis_label(profile, in_plane);
  chart.x.label = x.text;
  chart.y.label = in_plane ? y.text : "overlap";
  if (!in_plane)
    tug_chart_include(&chart, first->from[0], 0);
  for (const tug_profile_overlap *pair = first; pair < end; pair++)
    trace_pair(&chart, pair, in_plane, tug_chart_include);
  tug_chart_frame(&chart);
  for (const tug_profile_overlap *pair = first; pair < end; pair++) {
    tug_pen pen = pair->overlap < TUG_WEAK_OVERLAP ? weak_pen : sound_pen;
    pen.width = in_plane ? 1 + 4 * pair->overlap : 3;
    trace_pair(&chart, pair, in_plane, tug_chart_point);
    tug_chart_stroke(&chart, pen);
  }
  char weak[32];
  snprintf(weak, sizeof weak, "below %g", TUG_WEAK_OVERLAP);
  tug_legend legend = legend_under(&chart);
  tug_legend_add(&legend, sound_pen, in_plane ? "wider for more overlap" : "neighbours");
  tug_legend_add(&legend, weak_pen, weak);
  tug_chart_end(&chart);
}

static void draw_maps(page *self) {
  static const char *const ids[] = {"free-energy", "free-energy-2", "free-energy-3"};
  const tug_profile *profile = self->profile;
  for (int i = 0; i < (profile->axis_count == 2 ? 1 : 3); i++) {
    tug_chart chart = next_chart(self, false, ids[i], "Free energy");
    if (self->file)
      tug_profile_draw_map(chart, profile, profile->free_energy, i / 2, i ? 2 : 1);
  }
  if (profile->axis_count != 2)
    return;
  tug_chart chart = next_chart(self, false, "error", "Standard error");
  if (self->file)
    tug_profile_draw_map(chart, profile, profile->error, 0, 1);
}

static void draw_part(page *self, bool wide, const char *id, const char *title,
                      void (*draw)(tug_chart, const tug_profile *)) {
  tug_chart chart = next_chart(self, wide, id, title);
  if (self->file)
    draw(chart, self->profile);
}

static void draw_parts(page *self) {
  const tug_profile *profile = self->profile;
  bool line = profile->axis_count == 1;
  if (line)
    draw_part(self, !profile->stage_count || !profile->histogram_count, "free-energy",
              "Free energy", draw_curve);
  else
    draw_maps(self);
  for (int a = 0; a < profile->axis_count && (profile->stage_count || !line); a++) {
    char id[32];
    snprintf(id, sizeof id, a ? "convergence-%d" : "convergence", a + 1);
    tug_chart chart = next_chart(self, line && self->place == 2, id,
                                 line ? "Convergence" : "Convergence along one variable");
    if (self->file)
      draw_stages(chart, profile, a);
  }
  if (profile->histogram_count)
    draw_part(self, false, "windows", "Windows", draw_histograms);
  if (profile->overlap_count)
    draw_part(self, false, "overlap", "Overlap", draw_overlaps);
}

void tug_profile_draw(FILE *file, const tug_profile *profile) {
  page measured = {NULL, profile, 0}, drawn = {file, profile, 0};
  draw_parts(&measured);
  int rows = (measured.place + 1) / 2;
  char title[sizeof profile->method + 32];
  snprintf(title, sizeof title, "%s at %g K", profile->method, profile->temperature);
  tug_page_begin(file, TUG_PAGE_WIDTH, TOP + rows * ROW + 10, title);
  tug_page_heading(file, title);
  draw_parts(&drawn);
  tug_page_end(file);
}
