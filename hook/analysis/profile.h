/* A free energy on an even grid of one to three variables, whichever method estimated it. */
#ifndef TUG_ANALYSIS_PROFILE_H
#define TUG_ANALYSIS_PROFILE_H

#include "hook/adaptive/history.h"
#include "hook/analysis/histogram.h"

#include <mdtug/base.h>

#include <stdbool.h>
#include <stdio.h>

#define TUG_WEAK_OVERLAP 0.03

enum { TUG_MOST_AXES = 3, TUG_MOST_STAGES = 4, TUG_MOST_POINTS = 1 << 24 };
enum { TUG_QUANTITY_SIZE = 64, TUG_UNIT_SIZE = 32 };

typedef struct tug_quantity {
  char name[TUG_QUANTITY_SIZE];
  char unit[TUG_UNIT_SIZE]; /* as in a table, such as "A" or "deg"; empty for a pure number */
  double period;            /* 0 if it has none */
} tug_quantity;

/* Point i is at first + i * spacing. A periodic axis does not repeat its first point. */
typedef struct tug_profile_axis {
  tug_quantity variable;
  double first, spacing;
  size_t count;
} tug_profile_axis;

/* Whether an axis goes all the way round. */
static inline bool tug_axis_is_closed(const tug_profile_axis *axis) {
  return axis->variable.period &&
         ((double)axis->count - 1e-6) * axis->spacing < axis->variable.period &&
         ((double)axis->count + 1e-6) * axis->spacing > axis->variable.period;
}

/* The estimate as it stood earlier in the run. */
typedef struct tug_profile_stage {
  char label[48]; /* for a legend, such as "first 25%" */
  double *free_energy;
} tug_profile_stage;

/* Two umbrella windows that are neighbours. */
typedef struct tug_profile_overlap {
  double from[TUG_MOST_AXES], to[TUG_MOST_AXES]; /* their mean positions */
  double overlap;                                /* from 0 to 1 */
} tug_profile_overlap;

/* Each array of energies has `count` points, in kcal/mol, with the last axis running fastest. A
 * point with no estimate is NaN. The profile owns its arrays. */
typedef struct tug_profile {
  char method[96];    /* such as "MBAR from 20 windows" */
  double temperature; /* K */
  int axis_count;
  tug_profile_axis axes[TUG_MOST_AXES];
  size_t count;
  double *free_energy;
  double *error; /* the standard error of the difference from the point where the profile is 0 */
  int stage_count;
  tug_profile_stage stages[TUG_MOST_STAGES]; /* earliest first, and without the final one */
  tug_profile_overlap *overlaps;             /* or NULL */
  size_t overlap_count;
  tug_histogram *histograms; /* of the windows on one variable, or NULL */
  size_t histogram_count;
} tug_profile;

/* What the user of `mdtug pmf` asked for. */
typedef struct tug_profile_request {
  char *const *paths;
  size_t path_count;
  double temperature;        /* K, or 0 if none was given */
  double bin[TUG_MOST_AXES]; /* the spacing for each variable, or 0 for the method's own */
} tug_profile_request;

/* Set the axes and `stage_count` first. This sets `count`, and fills the arrays with NaN. */
tug_status tug_profile_allocate(tug_profile *profile, tug_error *error);
void tug_profile_destroy(tug_profile *profile);

/* The value of variable `axis` at a point. */
double tug_profile_coordinate(const tug_profile *profile, size_t point, int axis);

/* The point of least free energy, or `count` if none has an estimate. */
size_t tug_profile_lowest(const tug_profile *profile);

/* Shifts each stage to lie as near to the final profile as it can. */
void tug_profile_align_stages(tug_profile *profile);

/* Makes the free energy 0 at `point`, and aligns the stages. */
void tug_profile_set_zero(tug_profile *profile, size_t point);

/* Takes the temperature that `path` states, which is 0 if it states none. Fails if the profile has
 * another, whether from the request or from an earlier file. */
tug_status tug_profile_take_temperature(tug_profile *profile, const char *path, double kelvin,
                                        tug_error *error);

/* As text, with a row for each point that has an estimate. The caller checks the file. */
void tug_profile_print(FILE *file, const tug_profile *profile);

#endif
