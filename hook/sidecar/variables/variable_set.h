/* The variables of one client, with all that they depend on: it asks the global master for their
 * sums, evaluates them, and takes a bias's slopes back to forces by the chain rule. */
#ifndef TUG_VARIABLES_VARIABLE_SET_H
#define TUG_VARIABLES_VARIABLE_SET_H

#include "hook/sidecar/clients/client.h"
#include "hook/sidecar/variables/variable.h"

enum { TUG_MAX_VARIABLES = 256 };

typedef struct tug_variable {
  const tug_definition *definition;
  tug_variable_traits traits;
  char label[112];       /* for messages */
  tug_center_sums *sums; /* NULL if it has no groups */
  int first_center;      /* the place of its first group among the set's centres */
  bool owns_sums;        /* the coordinates of one centre use those of the first */
  tug_atom_sums atoms;
  struct tug_variable *terms[TUG_MAX_LISTED];
  tug_variable_point point;
  double value, slope; /* the slope is dU / d(value) */
} tug_variable;

/* What makes one centre whole and continuous. */
typedef struct tug_center_image {
  double images[3]; /* cell vectors, in fractions, to add to the centre that the master gives */
  double center[3]; /* with them added */
} tug_center_image;

/* Only doubles, so that a client can keep a copy among the numbers of its state. */
typedef struct tug_center_images {
  double cell[9];
  tug_center_image centers[];
} tug_center_images;

/* Start it zeroed. */
typedef struct tug_variable_set {
  int count, output_count, center_count, sum_count, moment_count, pair_count;
  tug_variable *all[TUG_MAX_VARIABLES];  /* each comes after its terms */
  tug_variable *outputs[TUG_MAX_LISTED]; /* those that the client added */
  tug_center_sums *sums[TUG_MAX_VARIABLES];
  tug_moment_sums *moments[TUG_MAX_VARIABLES];
  tug_pair_sums *pairs[TUG_MAX_VARIABLES];
  tug_center_images *images; /* for the evaluation in hand; images.h fills it */
  uint64_t identity;         /* of the types, settings and atoms, but not of the names */
} tug_variable_set;

/* The definition must outlive the set. One with no name is a preset's. */
tug_status tug_variable_set_add(tug_variable_set *set, const tug_definition *definition,
                                const tug_client *client, const tug_run *run, tug_error *error);

/* Adds three variables: x, y and z of the centre of mass of `ids`, which it takes over. */
tug_status tug_variable_set_add_center(tug_variable_set *set, int32_t *ids, int32_t count,
                                       const tug_client *client, const tug_run *run,
                                       tug_error *error);

/* Follows the last addition. */
tug_status tug_variable_set_request(tug_variable_set *set, tug_sums *request, tug_error *error);
void tug_variable_set_destroy(tug_variable_set *set);

/* Of all its groups and sums, with repeats. */
int64_t tug_variable_set_atom_count(const tug_variable_set *set);

static inline size_t tug_variable_set_image_bytes(const tug_variable_set *set) {
  return sizeof(tug_center_images) + sizeof(tug_center_image) * (size_t)set->center_count;
}

/* Sets each variable's value, from its sums and the centres in set->images. */
void tug_variable_set_evaluate(tug_variable_set *set);

/* From the outputs' slopes, sets the slopes of the sums and the forces on the centres, and adds to
 * the virial what the centres' images do. */
void tug_variable_set_push(tug_variable_set *set, double virial[9]);

#endif
