#include "hook/molecule/model/center_links.h"

#include "hook/molecule/model/array.h"
#include "hook/molecule/model/neighbours.h"
#include "hook/molecule/model/sets.h"
#include "kernels/common/lattice.h"

/* Chains touch if atoms of theirs are this near, which suits coarse-grained beads too. More chains
 * than MOST_CHAINS are a membrane or a shell, which the plan's own search brings together, and a
 * molecule of fewer atoms than LEAST_CHAIN_ATOMS is solvent. */
static const double CONTACT_ANGSTROM = 8;
enum { MOST_CHAINS = 16, LEAST_CHAIN_ATOMS = 6 };

/* All the contacts of two chains through one image. */
typedef struct interface {
  int chains[2];
  double image[3];
  int64_t contacts;
  double least_squared;
  int32_t nearest[2];
} interface;

typedef struct linker {
  const tug_structure *structure;
  const double *whole;
  tug_lattice lattice;
  int32_t *place; /* of each molecule among the selection's, from 1; 0 for any other */
  int32_t molecule_count;
  interface *interfaces;
  size_t interface_count, interface_capacity;
} linker;

static int32_t place_of(const linker *self, int32_t id) {
  return self->place[self->structure->fragment[id]];
}

static double phase_of(const linker *self, int axis, int32_t id) {
  return 2 * M_PI * tug_dot(self->lattice.cell.reciprocal[axis], self->whole + 3 * (size_t)id);
}

/* Along the axis, the molecules form a slab whose middle has the phase `*middle`. True if the
 * selected atoms lie so far out in it that their two layers are about as near across the boundary.
 */
static bool is_named_by_heads(const linker *self, const int32_t *ids, int32_t count, int axis,
                              double *middle) {
  double sine = 0, cosine = 0, atoms = 0, heads = 0;
  for (int32_t id = 0; id < self->structure->atom_count; id++)
    if (place_of(self, id)) {
      sine += sin(phase_of(self, axis, id));
      cosine += cos(phase_of(self, axis, id));
      atoms++;
    }
  *middle = atan2(sine, cosine);
  for (int32_t j = 0; j < count; j++)
    heads += cos(phase_of(self, axis, ids[j]) - *middle) / count;
  /* Both are 1 for atoms in the middle plane, and 0 for atoms a quarter of the cell from it. */
  double all = hypot(sine, cosine) / atoms;
  return all > 0.2 && heads < 0.3 && all - heads > 0.25;
}

/* Each molecule's innermost atom is linked to the first molecule's. */
static void link_leaflets(const linker *self, int axis, double middle, tug_center_links *links) {
  int32_t(*pairs)[2] = links->pairs;
  for (int32_t m = 0; m < self->molecule_count; m++)
    pairs[m][0] = -1;
  for (int32_t id = 0; id < self->structure->atom_count; id++) {
    int32_t *inner = place_of(self, id) ? &pairs[place_of(self, id) - 1][0] : NULL;
    if (inner && (*inner < 0 || cos(phase_of(self, axis, id) - middle) >
                                    cos(phase_of(self, axis, *inner) - middle)))
      *inner = id;
  }
  links->count = self->molecule_count - 1;
  for (int32_t m = 0; m < links->count; m++)
    pairs[m][1] = pairs[links->count][0];
  links->of_bilayer = true;
}

static tug_status add_contact(void *context, int32_t a, int32_t b, double squared,
                              tug_error *error) {
  linker *self = context;
  if (place_of(self, a) == place_of(self, b))
    return TUG_OK;
  interface met = {.nearest = {place_of(self, a) < place_of(self, b) ? a : b}};
  met.nearest[1] = a + b - met.nearest[0];
  double d[3];
  for (size_t c = 0; c < 3; c++)
    d[c] =
        self->whole[3 * (size_t)met.nearest[1] + c] - self->whole[3 * (size_t)met.nearest[0] + c];
  tug_lattice_nearest(&self->lattice, d, met.image);
  for (int i = 0; i < 2; i++)
    met.chains[i] = place_of(self, met.nearest[i]) - 1;
  interface *known = self->interfaces;
  size_t i = 0;
  while (i < self->interface_count &&
         !(known[i].chains[0] == met.chains[0] && known[i].chains[1] == met.chains[1] &&
           known[i].image[0] == met.image[0] && known[i].image[1] == met.image[1] &&
           known[i].image[2] == met.image[2]))
    i++;
  if (i == self->interface_count)
    TUG_TRY(tug_reserve(&self->interfaces, &self->interface_capacity, ++self->interface_count,
                        sizeof met, error));
  else
    met.contacts = known[i].contacts;
  met.least_squared = squared;
  if (!met.contacts || squared < self->interfaces[i].least_squared)
    self->interfaces[i] = met;
  self->interfaces[i].contacts++;
  return TUG_OK;
}

static int compare_interfaces(const void *left, const void *right) {
  const interface *a = left, *b = right;
  return a->contacts != b->contacts ? (a->contacts < b->contacts) - (a->contacts > b->contacts)
                                    : a->nearest[0] - b->nearest[0];
}

/* Leaves a place only to the molecules that are chains, and marks their heavy atoms. */
static void keep_chains(linker *self, int32_t *sizes, uint8_t *marks) {
  const tug_structure *structure = self->structure;
  for (int32_t id = 0; id < structure->atom_count; id++)
    sizes[structure->fragment[id]]++;
  self->molecule_count = 0;
  for (int32_t m = 0; m < structure->fragment_count; m++)
    self->place[m] = self->place[m] && sizes[m] >= LEAST_CHAIN_ATOMS ? ++self->molecule_count : 0;
  for (int32_t id = 0; id < structure->atom_count; id++) {
    const double *x = self->whole + 3 * (size_t)id;
    marks[id] = place_of(self, id) && isfinite(tug_dot(x, x)) &&
                !(structure->atoms[id].name[0] == 'H' && structure->atoms[id].mass < 4.5);
  }
}

/* The largest interfaces that connect the chains, with no ring. */
static tug_status link_chains(linker *self, const double cell[9], tug_center_links *links,
                              tug_error *error) {
  int32_t *sizes = calloc((size_t)self->structure->fragment_count, sizeof *sizes);
  uint8_t *marks = malloc((size_t)self->structure->atom_count);
  tug_neighbours *search = NULL;
  tug_status status = sizes && marks ? TUG_OK : TUG_NO_MEMORY(error);
  if (status == TUG_OK)
    keep_chains(self, sizes, marks);
  if (status == TUG_OK && self->molecule_count > 1 && self->molecule_count <= MOST_CHAINS)
    status = tug_neighbours_create(self->structure->atom_count, &search, error);
  if (search)
    status = tug_neighbours_pairs(search, self->whole, cell,
                                  fmin(CONTACT_ANGSTROM, sqrt(self->lattice.inner_radius2)), marks,
                                  add_contact, self, error);
  tug_neighbours_destroy(search);
  free(sizes);
  free(marks);
  if (status != TUG_OK || !self->interface_count)
    return status;
  qsort(self->interfaces, self->interface_count, sizeof(interface), compare_interfaces);
  int32_t sets[MOST_CHAINS];
  tug_sets_separate(sets, MOST_CHAINS);
  for (const interface *i = self->interfaces; i < self->interfaces + self->interface_count; i++)
    if (tug_sets_root(sets, i->chains[0]) != tug_sets_root(sets, i->chains[1])) {
      tug_sets_unite(sets, i->chains[0], i->chains[1]);
      memcpy(links->pairs[links->count++], i->nearest, sizeof i->nearest);
    }
  return TUG_OK;
}

static tug_status find(linker *self, const int32_t *ids, int32_t count, const double cell[9],
                       tug_center_links *links, tug_error *error) {
  TUG_TRY(tug_lattice_make(cell, &self->lattice, error));
  for (int32_t j = 0; j < count; j++) {
    int32_t *place = &self->place[self->structure->fragment[ids[j]]];
    *place = *place ? *place : ++self->molecule_count;
  }
  if (self->molecule_count < 2)
    return TUG_OK;
  links->pairs = calloc((size_t)self->molecule_count, sizeof *links->pairs);
  if (!links->pairs)
    return TUG_NO_MEMORY(error);
  double middle;
  for (int axis = 0; axis < 3; axis++)
    if (is_named_by_heads(self, ids, count, axis, &middle)) {
      link_leaflets(self, axis, middle, links);
      return TUG_OK;
    }
  return link_chains(self, cell, links, error);
}

tug_status tug_center_links_find(const tug_structure *structure, const int32_t *ids, int32_t count,
                                 const double *whole, const double cell[9], tug_center_links *links,
                                 tug_error *error) {
  linker self = {.structure = structure,
                 .whole = whole,
                 .place = calloc((size_t)structure->fragment_count, sizeof(int32_t))};
  *links = (tug_center_links){0};
  tug_status status =
      self.place ? find(&self, ids, count, cell, links, error) : TUG_NO_MEMORY(error);
  free(self.place);
  free(self.interfaces);
  return status;
}
