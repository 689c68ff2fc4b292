/* The three rigid water models, and the lattice that they start on. */
#include "model.h"
#include "random.h"

#define DENSITY 0.0334         /* molecules per cubic angstrom */
#define SOLUTE_CLEARANCE 2.6   /* from an oxygen to the solute's heavy atoms */
#define DRUDE_STIFFNESS 1000.0 /* kcal/mol/A^2 */

/* Sites are in the order that SETTLE expects. A Drude vibrates every 6 fs, so SWM4 needs 1 fs. */
const water_model water_models[WATER_MODEL_COUNT] = {
    [TIP3P] = {"tip3p",
               "TIP3",
               0.002,
               3,
               {{"OH2", "O", HEAVY, 15.9994, -0.834, 3.15075, 0.1520, 0},
                {"H1", "H", HYDROGEN, WATER_HYDROGEN_MASS, 0.417, 0, 0, 0.9572},
                {"H2", "H", HYDROGEN, WATER_HYDROGEN_MASS, 0.417, 0, 0, 0.9572}}},
    [TIP4P] = {"tip4p",
               "TIP4",
               0.002,
               4,
               {{"OH2", "O", HEAVY, 15.9994, 0, 3.15365, 0.1550, 0},
                {"H1", "H", HYDROGEN, WATER_HYDROGEN_MASS, 0.52, 0, 0, 0.9572},
                {"H2", "H", HYDROGEN, WATER_HYDROGEN_MASS, 0.52, 0, 0, 0.9572},
                {"OM", "", LONE_PAIR, 0, -1.04, 0, 0, 0.15}}},
    [SWM4] = {"swm4",
              "SWM4",
              0.001,
              5,
              {{"OH2", "O", HEAVY, 15.5994, 1.71636, 3.18395, 0.21094, 0},
               {"DOH2", "", DRUDE, 0.4, -1.71636, 0, 0, 0},
               {"OM", "", LONE_PAIR, 0, -1.11466, 0, 0, 0.24034},
               {"H1", "H", HYDROGEN, WATER_HYDROGEN_MASS, 0.55733, 0, 0, 0.9572},
               {"H2", "H", HYDROGEN, WATER_HYDROGEN_MASS, 0.55733, 0, 0, 0.9572}}},
};

int32_t water_lattice_count(double box) {
  return (int32_t)(DENSITY * box * box * box);
}

static bool touches_solute(const model *m, const double oxygen[3]) {
  for (int32_t id = 0; id < m->solute_count; id++)
    if (m->atoms[id].role == HEAVY && model_distance(m, id, oxygen) < SOLUTE_CLEARANCE)
      return true;
  return false;
}

/* Adds one molecule, turned at random. */
static void add_molecule(model *m, int32_t resid, const double oxygen[3]) {
  const water_model *water = &water_models[m->recipe.water];
  int32_t first = m->atom_count;
  double bisector[3], side[3], frame[3][3];
  random_normals(m->recipe.seed, INT64_MIN, first, bisector);
  random_normals(m->recipe.seed, INT64_MIN, first + 1, side);
  frame_make(bisector, side, frame);
  double turn = WATER_ANGLE / 2;
  for (int i = 0; i < water->site_count; i++) {
    const atom_kind *site = &water->sites[i];
    double angle = 0, position[3];
    if (site->role == HYDROGEN)
      angle = turn = -turn;
    for (int c = 0; c < 3; c++)
      position[c] =
          oxygen[c] + site->length * (cos(angle) * frame[0][c] + sin(angle) * frame[1][c]);
    atom_label label = {site, water->resname, "WAT", resid, i == 0 ? -1 : first};
    int32_t id = model_add_atom(m, label, position);
    for (int other = 0; other < water->site_count; other++)
      model_exclude(m, id, first + other);
    if (site->role == DRUDE) {
      m->atoms[first].has_drude = true;
      model_add_spring(m, first, (spring){id, DRUDE_STIFFNESS, 0});
      model_add_spring(m, id, (spring){first, DRUDE_STIFFNESS, 0});
    }
  }
}

/* The lattice has at least as many points as the density asks for; the rest stay empty. Residue
 * numbers go on from the solute's, so that `resid` alone picks one residue. */
void water_add(model *m) {
  double box = m->recipe.box;
  int64_t wanted = water_lattice_count(box), side = (int64_t)ceil(cbrt((double)wanted));
  int32_t resid = m->labels[m->solute_count - 1].resid;
  for (int64_t i = 0; i < wanted; i++) {
    int64_t point = i * side * side * side / wanted;
    double oxygen[3];
    for (int c = 0; c < 3; c++, point /= side)
      oxygen[c] = ((double)(point % side) + 0.5) * box / (double)side;
    if (!touches_solute(m, oxygen))
      add_molecule(m, ++resid, oxygen);
  }
}
