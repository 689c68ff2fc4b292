/* The hills or samples of one or more runs of an adaptive bias, each once. */
#ifndef TUG_ANALYSIS_ADAPTIVE_SAMPLES_H
#define TUG_ANALYSIS_ADAPTIVE_SAMPLES_H

#include "hook/adaptive/hill_grid.h"
#include "hook/analysis/profile.h"

typedef struct tug_adaptive_sample {
  float position[TUG_ADAPTIVE_AXES];
  union {
    float force[TUG_ADAPTIVE_AXES]; /* ABF: of the springs, on the variables */
    float log_weight;               /* metadynamics: what undoes the bias that it felt */
  };
  float progress; /* of its run, from 0 up to 1 */
} tug_adaptive_sample;

typedef struct tug_adaptive_samples {
  tug_history_header header; /* of the first run */
  tug_adaptive_sample *items;
  size_t count, capacity;
  tug_hill_grid hills; /* metadynamics: the last bias of the longest run */
} tug_adaptive_samples;

/* The paths are of state files or of their histories. Free the samples even after a failure. */
tug_status tug_adaptive_samples_read(const tug_profile_request *request, tug_profile *profile,
                                     tug_adaptive_samples *samples, tug_error *error);
void tug_adaptive_samples_free(tug_adaptive_samples *samples);

/* A part of each run: from `first` up to `end`, but for a block within that. */
typedef struct tug_run_part {
  double first, end, omitted_first, omitted_end;
} tug_run_part;

static inline bool tug_is_in_part(const tug_adaptive_sample *sample, const tug_run_part *part) {
  return sample->progress >= part->first && sample->progress < part->end &&
         !(sample->progress >= part->omitted_first && sample->progress < part->omitted_end);
}

/* How a method makes a profile of its samples. */
typedef struct tug_adaptive_estimator {
  const char *name, *records;
  double transient; /* the part of a run that is left out, at its start */
  /* Sets where an axis starts, and its spacing and count. `bin` is the request's. */
  void (*lay_axis)(const tug_adaptive_samples *samples, int axis, double bin, double *first,
                   double *spacing, double *count);
  /* Readies the samples. It may be NULL. */
  void (*prepare)(tug_adaptive_samples *samples);
  /* Gives the free energy at the profile's points, up to a constant, or NaN. */
  tug_status (*estimate)(const tug_adaptive_samples *samples, const tug_run_part *part,
                         const tug_profile *profile, double *free_energy, tug_error *error);
} tug_adaptive_estimator;

extern const tug_adaptive_estimator tug_reweighting, tug_czar;

#endif
