#include "hook/analysis/figure.h"

#include "hook/analysis/chart.h"
#include "hook/analysis/course_figure.h"

#include <math.h>
#include <string.h>

enum { WIDTH = TUG_PAGE_WIDTH, MARGIN = TUG_PAGE_MARGIN, CHART_HEIGHT = 320, LINE = 24 };

typedef struct figure {
  FILE *file;
  const tug_trace *traces;
  size_t count;
  const char *unit; /* of positions and targets */
  bool pulled;      /* some target travels, and is not just a window's on its way */
} figure;

size_t tug_figure_stretches(size_t count) {
  return (size_t)fmin(400, fmax(20, 4000 / (double)count));
}

/* Pulls that outnumber the colours share one, and fade as they crowd. Windows lie side by side, so
 * they take the colours in turn. */
static tug_pen pen_of(const figure *self, size_t index) {
  if (self->count <= TUG_COLOURS || !self->pulled)
    return (tug_pen){(int)(index % TUG_COLOURS), 2, 1, NULL};
  return (tug_pen){TUG_BLUE, 1, fmax(0.08, 2 / sqrt((double)self->count)), NULL};
}

/* Returns where the legend ends. */
static double name_pulls(const figure *self, FILE *file) {
  tug_legend legend = {file, MARGIN, WIDTH - MARGIN, MARGIN, MARGIN + 10};
  if (self->count <= TUG_COLOURS) {
    for (size_t i = 0; i < self->count; i++)
      tug_legend_add(&legend, pen_of(self, i), self->traces[i].name);
  } else {
    char text[32];
    snprintf(text, sizeof text, "%zu %s", self->count, self->pulled ? "pulls" : "tables");
    tug_legend_add(&legend, (tug_pen){TUG_BLUE, 2, 1, NULL}, text);
  }
  return legend.y + 14;
}

static tug_chart chart_at(const figure *self, double left, double top, double width) {
  return tug_chart_at(self->file, left, top, width, CHART_HEIGHT);
}

static void visit_force(tug_chart *chart, const tug_rows *kept, tug_chart_visitor *visit) {
  for (size_t j = 0; j < kept->count; j++)
    visit(chart, kept->rows[j].position, kept->rows[j].force);
}

static void draw_force(const figure *self, tug_chart chart) {
  chart.id = "force";
  chart.title = "Force";
  tug_label x =
      tug_label_of(strcmp(self->unit, "A") == 0 ? "extension" : "position", "", self->unit);
  tug_label y = tug_label_of("force", "kcal/mol", self->unit);
  chart.x.label = x.text;
  chart.y.label = y.text;
  for (size_t i = 0; i < self->count; i++) {
    if (self->traces[i].located)
      visit_force(&chart, &self->traces[i].outline, tug_chart_include);
    if (self->traces[i].averages.count)
      chart.title = "Force, and its local average";
  }
  tug_chart_frame(&chart);
  for (size_t i = 0; i < self->count; i++) {
    tug_pen pen = pen_of(self, i);
    if (self->traces[i].averages.count)
      pen = (tug_pen){pen.colour, 1, pen.opacity * (self->count > 1 ? 0.25 : 0.4), NULL};
    if (self->traces[i].located)
      visit_force(&chart, &self->traces[i].outline, tug_chart_point);
    tug_chart_stroke(&chart, pen);
  }
  for (size_t i = 0; i < self->count; i++) {
    visit_force(&chart, &self->traces[i].averages, tug_chart_point);
    tug_chart_stroke(&chart, pen_of(self, i));
  }
  tug_chart_end(&chart);
}

typedef struct history {
  bool timed;   /* by time, not by step */
  bool aligned; /* from each table's first row */
  bool energy;  /* not work */
} history;

static void visit_history(tug_chart *chart, const tug_rows *kept, history how,
                          tug_chart_visitor *visit) {
  tug_row origin = how.aligned ? kept->rows[0] : (tug_row){0};
  for (const tug_row *row = kept->rows; row < kept->rows + kept->count; row++)
    visit(chart, how.timed ? row->time - origin.time : row->step - origin.step,
          how.energy ? row->energy : row->work);
}

static void draw_history(const figure *self, bool energy, tug_chart chart) {
  history how = {.timed = true, .energy = energy};
  for (size_t i = 0; i < self->count; i++) {
    how.timed &= self->traces[i].timed;
    how.aligned |= self->traces[i].outline.rows->step != self->traces->outline.rows->step;
  }
  static const char *const labels[2][2] = {{"step", "steps since the first row"},
                                           {"time (ps)", "time since the first row (ps)"}};
  chart.id = energy ? "energy" : "work";
  chart.title = energy ? "Energy of the bias" : "Work";
  chart.x.label = labels[how.timed][how.aligned];
  chart.y.label = energy ? "energy (kcal/mol)" : "work (kcal/mol)";
  for (size_t i = 0; i < self->count; i++)
    if (!self->traces[i].recorded)
      visit_history(&chart, &self->traces[i].outline, how, tug_chart_include);
  tug_chart_frame(&chart);
  for (size_t i = 0; i < self->count; i++) {
    if (!self->traces[i].recorded)
      visit_history(&chart, &self->traces[i].outline, how, tug_chart_point);
    tug_chart_stroke(&chart, pen_of(self, i));
  }
  tug_chart_end(&chart);
}

static void visit_band(tug_chart *chart, const tug_pull_estimates *profile,
                       tug_chart_visitor *visit) {
  const tug_estimate *at = profile->estimates;
  for (size_t k = 0; k < profile->count; k++)
    visit(chart, at[k].target, at[k].free_energy + at[k].error);
  for (size_t k = profile->count; k-- > 0;)
    visit(chart, at[k].target, at[k].free_energy - at[k].error);
}

static void visit_mean(tug_chart *chart, const tug_pull_estimates *profile,
                       tug_chart_visitor *visit) {
  for (size_t k = 0; k < profile->count; k++)
    visit(chart, profile->estimates[k].target, profile->estimates[k].mean_work);
}

static void draw_estimates(tug_chart *chart, const tug_pull_estimates *profile, size_t first,
                           size_t end, tug_pen pen) {
  for (size_t k = first; k < end; k++)
    tug_chart_point(chart, profile->estimates[k].target, profile->estimates[k].free_energy);
  tug_chart_stroke(chart, pen);
}

static void draw_profile(const figure *self, const tug_pull_estimates *profile, tug_chart chart) {
  static const tug_pen sure = {TUG_GREEN, 2.5, 1, NULL}, unsure = {TUG_ORANGE, 2.5, 1, "1 5"},
                       band = {TUG_GREEN, 9, 0.22, NULL}, mean = {TUG_GREY, 1.5, 1, "6 5"};
  char title[96];
  snprintf(title, sizeof title, "Free energy from %zu pulls at %g K", self->count,
           profile->temperature);
  chart.id = "free-energy";
  chart.title = title;
  tug_label x = tug_label_of("target", "", self->unit);
  chart.x.label = x.text;
  chart.y.label = "free energy (kcal/mol)";
  visit_band(&chart, profile, tug_chart_include);
  visit_mean(&chart, profile, tug_chart_include);
  tug_chart_frame(&chart);
  visit_band(&chart, profile, tug_chart_point);
  tug_chart_fill(&chart, band);
  visit_mean(&chart, profile, tug_chart_point);
  tug_chart_stroke(&chart, mean);

  tug_legend legend = {self->file, MARGIN, WIDTH - MARGIN, MARGIN, chart.top + chart.height + 14};
  size_t trusted = profile->trusted;
  if (trusted > 1) {
    draw_estimates(&chart, profile, 0, trusted, sure);
    tug_legend_add(&legend, sure, "Jarzynski estimate");
  }
  if (trusted < profile->count) {
    draw_estimates(&chart, profile, trusted ? trusted - 1 : 0, profile->count, unsure);
    tug_legend_add(&legend, unsure, "estimate from too few pulls to trust");
  }
  tug_legend_add(&legend, band, "standard error");
  tug_legend_add(&legend, mean, "mean work");
  tug_chart_end(&chart);
}

static bool is_pulled(const tug_trace *traces, size_t count) {
  bool pulled = tug_traces_are_pulls(traces, count);
  for (size_t i = 0; i < count; i++)
    pulled |= !traces[i].rests;
  return pulled;
}

/* Where a spring rests, force against position is only its straight line, and the work is 0. A
 * table in which nothing changes has nothing better to show. */
static bool shows_bias(const figure *self) {
  for (const tug_trace *trace = self->traces; trace < self->traces + self->count; trace++) {
    bool is_window =
        trace->located && !isnan(*trace->last_target) && trace->courses->histogram.count;
    if (!trace->recorded && (self->pulled || !is_window))
      return true;
  }
  return false;
}

void tug_figure_draw(FILE *file, const tug_trace *traces, size_t count,
                     const tug_pull_estimates *profile) {
  const tug_trace *located = tug_trace_first_located(traces, count);
  figure self = {file, traces, count, (located ? located : traces)->unit, is_pulled(traces, count)};
  bool biased = shows_bias(&self);
  double top = name_pulls(&self, NULL), middle = top + (biased ? CHART_HEIGHT + 10 : 0);
  double below = middle + (profile ? CHART_HEIGHT + LINE + 10 : 0),
         half = (WIDTH - 3 * MARGIN) / 2.0;
  /* A preset's pull has no named variable, and its force already shows the extension. */
  tug_course_figure courses = {traces, count, .all = !biased,
                               .coloured = count <= TUG_COLOURS || !self.pulled};
  tug_page_begin(file, WIDTH, tug_course_figure_draw(NULL, &courses, below),
                 !biased   ? "Variables"
                 : located ? "Force and work"
                           : "Energy and work");
  name_pulls(&self, file);
  if (biased && located)
    draw_force(&self, chart_at(&self, MARGIN, top, half));
  else if (biased)
    draw_history(&self, true, chart_at(&self, MARGIN, top, half));
  if (biased)
    draw_history(&self, false, chart_at(&self, 2 * MARGIN + half, top, half));
  if (profile)
    draw_profile(&self, profile, chart_at(&self, MARGIN, middle, WIDTH - 2 * MARGIN));
  tug_course_figure_draw(file, &courses, below);
  tug_page_end(file);
}
