#include "model.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RESIDUE_ATOMS = 10 };

static tug_status check_recipe(const model_recipe *recipe, tug_error *error) {
  if (!(recipe->box >= SMALLEST_BOX && recipe->box <= LARGEST_BOX))
    FAIL(TUG_ERROR_INPUT, "the box is %g angstrom wide; it must be %d to %d", recipe->box,
         SMALLEST_BOX, LARGEST_BOX);
  if (recipe->water < 0 || recipe->water >= WATER_MODEL_COUNT)
    FAIL(TUG_ERROR_INPUT, "there is no water model number %lld", (long long)recipe->water);
  int residue_count = (int)(recipe->box / ANGSTROMS_PER_RESIDUE);
  if (recipe->fixed_residues < 0 || recipe->fixed_residues > residue_count)
    FAIL(TUG_ERROR_INPUT, "cannot fix %lld residues: the solute has %d",
         (long long)recipe->fixed_residues, residue_count);
  return TUG_OK;
}

tug_status model_generate(const model_recipe *recipe, model *m, tug_error *error) {
  *m = (model){.recipe = *recipe};
  TRY(check_recipe(recipe, error));
  int32_t residue_count = (int32_t)(recipe->box / ANGSTROMS_PER_RESIDUE);
  size_t solute = (size_t)residue_count * MOST_RESIDUE_ATOMS;
  size_t waters = (size_t)water_lattice_count(recipe->box);
  size_t capacity = solute + waters * (size_t)water_models[recipe->water].site_count;
  m->atoms = calloc(capacity, sizeof *m->atoms);
  m->labels = calloc(capacity, sizeof *m->labels);
  m->states = calloc(capacity, sizeof *m->states);
  m->springs = calloc(solute * MOST_SPRINGS + 2 * waters, sizeof *m->springs);
  if (!m->atoms || !m->labels || !m->states || !m->springs)
    FAIL(TUG_ERROR_RUNTIME, "no memory for %zu atoms", capacity);
  solute_add(m, residue_count);
  m->solute_count = m->atom_count;
  water_add(m);
  return TUG_OK;
}

void model_free(model *m) {
  free(m->atoms);
  free(m->labels);
  free(m->states);
  free(m->springs);
}

int32_t model_group_size(const model *m, int32_t leader) {
  int32_t end = leader + 1;
  while (end < m->atom_count && m->atoms[end].role != HEAVY)
    end++;
  return end - leader;
}

int32_t model_add_atom(model *m, atom_label label, const double position[3]) {
  int32_t id = m->atom_count++;
  m->labels[id] = label;
  m->atoms[id] = (atom){.mass = label.kind->mass,
                        .charge = label.kind->charge,
                        .half_sigma = label.kind->sigma / 2,
                        .root_epsilon = sqrt(label.kind->epsilon),
                        .role = label.kind->role};
  memcpy(m->states[id].position, position, sizeof m->states[id].position);
  return id;
}

void model_add_spring(model *m, int32_t id, spring s) {
  if (m->atoms[id].spring_count++ == 0)
    m->atoms[id].first_spring = m->spring_count;
  m->springs[m->spring_count++] = s;
}

void model_exclude(model *m, int32_t id, int32_t other) {
  m->atoms[id].excluded |= exclusion_bit(other);
}

double model_distance(const model *m, int32_t id, const double point[3]) {
  const double *x = m->states[id].position;
  return sqrt(squared((double[3]){x[0] - point[0], x[1] - point[1], x[2] - point[2]}));
}

static void unit_cross(const double a[3], const double b[3], double out[3]) {
  for (int c = 0; c < 3; c++)
    out[c] = a[(c + 1) % 3] * b[(c + 2) % 3] - a[(c + 2) % 3] * b[(c + 1) % 3];
  double length = sqrt(squared(out));
  for (int c = 0; c < 3; c++)
    out[c] /= length;
}

void frame_make(const double first[3], const double second[3], double frame[3][3]) {
  unit_cross(first, second, frame[2]);
  unit_cross(frame[2], first, frame[1]);
  unit_cross(frame[1], frame[2], frame[0]);
}
