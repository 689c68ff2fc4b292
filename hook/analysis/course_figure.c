#include "hook/analysis/course_figure.h"

#include "hook/analysis/chart.h"

#include <string.h>
#include <strings.h>

enum { HEIGHT = 270, NARROW = 290, WIDE = TUG_PAGE_WIDTH - 3 * TUG_PAGE_MARGIN - NARROW };

/* Tables share a chart if their variables have one name and one unit. */
static const tug_course *find(const tug_trace *trace, const tug_quantity *variable) {
  for (const tug_course *course = trace->courses; course < trace->courses + trace->course_count;
       course++)
    if (course->count && strcmp(course->variable.name, variable->name) == 0 &&
        strcasecmp(course->variable.unit, variable->unit) == 0)
      return course;
  return NULL;
}

static tug_pen pen_of(const tug_course_figure *figure, size_t index, double width) {
  return (tug_pen){figure->coloured ? (int)(index % TUG_COLOURS) : TUG_BLUE, width,
                   figure->count == 1 ? 1
                   : figure->coloured ? 0.75
                                      : 0.3,
                   NULL};
}

/* The line is lifted where a periodic variable wraps. Between extremes that cannot be told. */
static void draw_course(tug_chart *chart, const tug_course *course, bool timed, tug_pen pen) {
  double period = course->thinned ? 0 : course->variable.period;
  for (const tug_course_point *point = course->points; point < course->points + course->count;
       point++) {
    if (period > 0 && point > course->points && fabs(point->value - point[-1].value) > period / 2)
      tug_chart_stroke(chart, pen);
    tug_chart_point(chart, timed ? point->time : point->step, point->value);
  }
  tug_chart_stroke(chart, pen);
}

static void draw_variable(FILE *file, const tug_course_figure *figure, const tug_quantity *variable,
                          int number, double top) {
  tug_chart time = tug_chart_at(file, TUG_PAGE_MARGIN, top, WIDE, HEIGHT);
  tug_chart spread = tug_chart_at(file, 2 * TUG_PAGE_MARGIN + WIDE, top, NARROW, HEIGHT);
  bool timed = true, plumed = false;
  for (size_t i = 0; i < figure->count; i++)
    if (find(&figure->traces[i], variable)) {
      timed &= figure->traces[i].timed;
      plumed |= figure->traces[i].from_plumed;
    }
  for (size_t i = 0; i < figure->count; i++) {
    const tug_course *course = find(&figure->traces[i], variable);
    for (size_t j = 0; course && j < course->count; j++)
      tug_chart_include(&time, timed ? course->points[j].time : course->points[j].step,
                        course->points[j].value);
    if (course)
      tug_chart_visit_histogram(&spread, &course->histogram, tug_chart_include);
  }
  char ids[2][32];
  snprintf(ids[0], sizeof *ids, "variable-%d", number);
  snprintf(ids[1], sizeof *ids, "distribution-%d", number);
  time.id = ids[0];
  spread.id = ids[1];
  time.title = *variable->name ? variable->name : "position";
  spread.title = "Distribution";
  tug_label label = tug_label_of(time.title, "", variable->unit);
  time.x.label = !timed ? "step" : plumed ? "time" : "time (ps)"; /* a COLVAR states no units */
  time.y.label = spread.x.label = label.text;
  spread.y.label = "density";
  for (tug_chart *chart = &time; chart; chart = chart == &time ? &spread : NULL) {
    tug_chart_frame(chart);
    for (size_t i = 0; i < figure->count; i++) {
      const tug_course *course = find(&figure->traces[i], variable);
      if (course && chart == &time)
        draw_course(chart, course, timed, pen_of(figure, i, 1));
      else if (course)
        tug_chart_visit_histogram(chart, &course->histogram, tug_chart_point);
      tug_chart_stroke(chart, pen_of(figure, i, 1.5));
    }
    tug_chart_end(chart);
  }
}

double tug_course_figure_draw(FILE *file, const tug_course_figure *figure, double top) {
  int number = 0;
  for (const tug_trace *trace = figure->traces; trace < figure->traces + figure->count; trace++)
    for (int v = 0; v < trace->course_count; v++) {
      const tug_quantity *variable = &trace->courses[v].variable;
      const tug_course *first = find(trace, variable);
      bool is_new = first && first - trace->courses == v && (figure->all || *variable->name);
      for (const tug_trace *earlier = figure->traces; earlier < trace && is_new; earlier++)
        is_new = !find(earlier, variable);
      if (is_new && file)
        draw_variable(file, figure, variable, ++number, top);
      top += is_new ? HEIGHT + 10 : 0;
    }
  return top;
}
