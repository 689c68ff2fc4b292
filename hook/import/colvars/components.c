/* A colvar's components, and their sum. */
#include "hook/import/colvars/colvars.h"

#include <math.h>

/* An open group that acts where it is, and not in a moving frame. */
static const char *fixed_group(tug_colvars *colvars, tug_entry *group) {
  tug_entry_insist(group, TUG_CENTERING " " TUG_ROTATING " centerToOrigin", false,
                   "only an rmsd can be measured in a moving frame");
  return tug_colvars_open_group(colvars, group);
}

/* Writes the groups that have these keys. One of those in `pointed` may be a fixed point. */
static void write_groups(tug_colvars *colvars, tug_entry *block, tug_section variable,
                         const char *const *keys, int count, const char *pointed) {
  const char *groups[4];
  double point[3] = {0};
  int listed = 0;
  for (int i = 0; i < count; i++) {
    tug_entry *group = tug_entry_require(block, keys[i]), *dummy = NULL;
    bool open = tug_colvars_open(colvars->sources, group);
    if (open && listed == i && tug_entry_is(group, pointed))
      dummy = tug_entry_take(group, "dummyAtom");
    tug_entry_vector(dummy, false, point);
    if (!dummy)
      groups[listed++] = open ? fixed_group(colvars, group) : "none";
  }
  tug_section_texts(variable, "groups", groups, listed);
  for (int c = 0; c < 3; c++)
    point[c] *= colvars->length;
  if (listed < count)
    tug_section_numbers(variable, "point", point, 3);
}

static const char *const numbered_groups[] = {"group1", "group2", "group3", "group4"};

static tug_measure distance(tug_colvars *colvars, tug_entry *block, tug_section variable) {
  if (tug_entry_is(block, "distanceZ")) {
    double axis[3] = {0, 0, 1};
    write_groups(colvars, block, variable, (const char *const[]){"main", "ref"}, 2, "ref");
    tug_entry_vector(tug_entry_take(block, "axis"), true, axis);
    tug_section_numbers(variable, "direction", axis, 3);
  } else {
    write_groups(colvars, block, variable, numbered_groups, 2, "group1 group2");
  }
  bool unwrapped = tug_entry_switch(tug_entry_take(block, "forceNoPBC"), false);
  tug_section_text(variable, "image", unwrapped ? "unwrapped" : "nearest");
  return (tug_measure){.scale = colvars->length};
}

static tug_measure angle(tug_colvars *colvars, tug_entry *block, tug_section variable) {
  bool dihedral = tug_entry_is(block, "dihedral");
  write_groups(colvars, block, variable, numbered_groups, dihedral ? 4 : 3, "");
  tug_entry_insist(block, "forceNoPBC", false, "mdtug always brings an angle's groups together");
  tug_entry *period = dihedral ? tug_entry_take(block, "period") : NULL;
  if (tug_entry_number(period, 360) != 360)
    tug_entry_refuse(period, "a dihedral's period is always 360");
  return (tug_measure){.scale = 1, .periodic = dihedral};
}

static tug_measure gyration(tug_colvars *colvars, tug_entry *block, tug_section variable) {
  tug_section_text(variable, "select",
                   tug_colvars_group(colvars, tug_entry_require(block, "atoms")));
  tug_section_text(variable, "weights", "equal");
  return (tug_measure){.scale = colvars->length};
}

typedef struct component {
  const char *keys, *type;
  tug_component_reader *read;
} component;

static const component components[] = {
    {"distance distanceZ", "distance", distance},
    {"angle", "angle", angle},
    {"dihedral", "dihedral", angle},
    {"gyration", "gyration", gyration},
    {"rmsd", "rmsd", tug_colvars_rmsd},
    {"coordNum selfCoordNum hBond", "coordination", tug_colvars_coordination},
    {0}};

typedef struct term {
  tug_entry *block;
  const component *kind;
  const char *name;
  double coefficient;
  tug_measure measure;
} term;

/* Opens each component, and reads what they all have. */
static int find_terms(tug_colvars *colvars, tug_entry *colvar, term *terms) {
  int count = 0;
  for (const component *kind = components; kind->keys; kind++)
    for (tug_entry *e = colvar->first; (e = tug_entry_next(e, kind->keys)); e = e->next) {
      if (count == TUG_MAX_LISTED) {
        tug_entry_refuse(colvar, "a sum may have %d terms", TUG_MAX_LISTED);
        continue;
      }
      if (!tug_colvars_open(colvars->sources, e))
        continue;
      tug_entry *power = tug_entry_take(e, "componentExp");
      if (tug_entry_number(power, 1) != 1)
        tug_entry_refuse(power, "mdtug's sums are linear");
      tug_entry_pass_over(e, "name scalable debugGradients oneSiteTotalForce oneSiteSystemForce",
                          "it does not change the forces");
      terms[count++] =
          (term){e, kind, .coefficient = tug_entry_number(tug_entry_take(e, "componentCoeff"), 1)};
    }
  return count;
}

/* Whether a sum is periodic. mdtug's is if it has only whole multiples of dihedrals. Colvars looks
 * for coefficients of 1 or -1, and may then go by one term alone. Where they differ it is refused.
 */
static bool has_period(const term *terms, int count) {
  bool all = true, whole = true, unit = true;
  for (const term *t = terms; t < terms + count; t++) {
    all &= t->measure.periodic;
    whole &= t->coefficient == floor(t->coefficient);
    unit &= fabs(t->coefficient) == 1;
  }
  for (const term *t = terms; t < terms + count; t++)
    if (all && whole && fabs(t->coefficient) != 1)
      tug_entry_refuse(tug_entry_take(t->block, "componentCoeff"),
                       "whole multiples of dihedrals are periodic in mdtug, and not in Colvars");
    else if (!all && unit && t->measure.periodic)
      tug_entry_refuse(t->block, "Colvars may take a plain sum with one dihedral for periodic, "
                                 "which mdtug does not");
  return all && whole;
}

/* Terms in one unit keep it. Others add up as the plain numbers that Colvars has. */
static tug_measure write_sum(tug_section variable, const term *terms, int count) {
  tug_measure sum = {terms->measure.scale, has_period(terms, count)};
  for (int i = 0; i < count; i++)
    sum.scale = terms[i].measure.scale == terms->measure.scale ? sum.scale : 1;
  tug_section mapping = tug_section_mapping(variable, "terms");
  for (const term *t = terms; t < terms + count; t++)
    tug_section_number(mapping, t->name, t->coefficient * sum.scale / t->measure.scale);
  return sum;
}

/* Where a dihedral wraps changes a sum that is not periodic, and else only the printed value. */
static void read_wrapping(const tug_colvar *colvar, const term *t) {
  tug_entry *middle = t->measure.periodic ? tug_entry_take(t->block, "wrapAround") : NULL;
  if (tug_entry_number(middle, 0) != 0)
    (colvar->measure.periodic ? tug_entry_note : tug_entry_refuse)(
        middle, "mdtug's dihedrals always run from -180 to 180");
}

void tug_colvars_components(tug_colvars *colvars, tug_colvar *colvar) {
  term terms[TUG_MAX_LISTED];
  int count = find_terms(colvars, colvar->block, terms);
  bool alone = count == 1 && terms->coefficient == 1;
  if (colvars->output->variable_count + count + !alone > TUG_MAX_DEFINITIONS)
    tug_sources_fail(colvars->sources, TUG_ERROR_INPUT,
                     "more than 256 variables, with each term of a sum counted");
  if (!count || colvars->sources->status != TUG_OK)
    return;
  for (term *t = terms; t < terms + count; t++) {
    char wanted[64];
    snprintf(wanted, sizeof wanted, "%.30s_term%d", colvar->name, (int)(t - terms) + 1);
    t->name =
        alone ? colvar->name : tug_named_claim(colvars->sources, &colvars->variable_names, wanted);
    t->measure = t->kind->read(
        colvars, t->block, tug_output_variable(colvars->output, t->block, t->name, t->kind->type));
  }
  colvar->measure =
      alone ? terms->measure
            : write_sum(tug_output_variable(colvars->output, colvar->block, colvar->name, "sum"),
                        terms, count);
  for (int i = 0; i < count; i++)
    read_wrapping(colvar, &terms[i]);
}
