/* The solute: an alpha helix of alanine, with a glycine at every fourth place. It is a toy. Springs
 * between atoms one, two and three bonds apart stand in for bonds, angles and torsions. */
#include "model.h"

#define PHI (-57.0)
#define PSI (-47.0)

/* An atom, placed from its parent, the parent's parent and that one's parent. */
typedef struct residue_atom {
  atom_kind kind;
  int parent_back;        /* how many atoms earlier the parent comes */
  double angle, dihedral; /* degrees */
} residue_atom;

static const residue_atom alanine[] = {
    {{"N", "N", HEAVY, 14.007, -0.47, 3.30, 0.200, 1.33}, 2, 116.5, PSI},
    {{"HN", "H", HYDROGEN, 1.008, 0.31, 0.40, 0.046, 1.00}, 1, 119.5, 0},
    {{"CA", "C", HEAVY, 12.011, 0.07, 4.05, 0.020, 1.45}, 2, 121.5, 180},
    {{"HA", "H", HYDROGEN, 1.008, 0.09, 2.35, 0.022, 1.08}, 1, 109.5, PHI + 120},
    {{"CB", "C", HEAVY, 12.011, -0.27, 3.67, 0.080, 1.53}, 2, 110.0, PHI - 120},
    {{"HB1", "H", HYDROGEN, 1.008, 0.09, 2.35, 0.022, 1.11}, 1, 109.5, 60},
    {{"HB2", "H", HYDROGEN, 1.008, 0.09, 2.35, 0.022, 1.11}, 2, 109.5, 180},
    {{"HB3", "H", HYDROGEN, 1.008, 0.09, 2.35, 0.022, 1.11}, 3, 109.5, 300},
    {{"C", "C", HEAVY, 12.011, 0.51, 3.56, 0.110, 1.52}, 6, 111.0, PHI},
    {{"O", "O", HEAVY, 15.999, -0.51, 3.03, 0.120, 1.23}, 1, 120.5, PSI + 180},
    {.parent_back = 0},
};

static const residue_atom glycine[] = {
    {{"N", "N", HEAVY, 14.007, -0.47, 3.30, 0.200, 1.33}, 2, 116.5, PSI},
    {{"HN", "H", HYDROGEN, 1.008, 0.31, 0.40, 0.046, 1.00}, 1, 119.5, 0},
    {{"CA", "C", HEAVY, 12.011, -0.02, 3.88, 0.055, 1.45}, 2, 121.5, 180},
    {{"HA1", "H", HYDROGEN, 1.008, 0.09, 2.35, 0.022, 1.08}, 1, 109.5, PHI + 120},
    {{"HA2", "H", HYDROGEN, 1.008, 0.09, 2.35, 0.022, 1.08}, 2, 109.5, PHI - 120},
    {{"C", "C", HEAVY, 12.011, 0.51, 3.56, 0.110, 1.52}, 3, 111.0, PHI},
    {{"O", "O", HEAVY, 15.999, -0.51, 3.03, 0.120, 1.23}, 1, 120.5, PSI + 180},
    {.parent_back = 0},
};

/* kcal/mol/A^2, by the number of bonds between the two atoms. */
static const double stiffness[] = {0, 500, 70, 10};
enum { FARTHEST_SPRING = 3 };

static void place(const model *m, int32_t parent, const residue_atom *entry, double position[3]) {
  /* The first atoms grow from three points that are not atoms. */
  static const double roots[3][3] = {{0, 0, 0}, {1.52, 0, 0}, {2.04, 1.35, 0}};
  const double *ancestors[3];
  for (int i = 0, root = 0; i < 3; i++) {
    ancestors[i] = parent < 0 ? roots[root++] : m->states[parent].position;
    parent = parent < 0 ? parent : m->labels[parent].parent;
  }
  double back[3], side[3], frame[3][3];
  for (int c = 0; c < 3; c++) {
    back[c] = ancestors[1][c] - ancestors[0][c];
    side[c] = ancestors[2][c] - ancestors[1][c];
  }
  frame_make(back, side, frame);
  double angle = entry->angle * M_PI / 180, dihedral = entry->dihedral * M_PI / 180;
  for (int c = 0; c < 3; c++) {
    double across = cos(dihedral) * frame[1][c] - sin(dihedral) * frame[2][c];
    position[c] =
        ancestors[0][c] + entry->kind.length * (cos(angle) * frame[0][c] + sin(angle) * across);
  }
}

static void add_residue(model *m, int32_t resid) {
  bool small = resid % 4 == 0;
  for (const residue_atom *entry = small ? glycine : alanine; entry->parent_back; entry++) {
    int32_t parent = m->atom_count == 0 ? -1 : m->atom_count - entry->parent_back;
    double position[3];
    place(m, parent, entry, position);
    atom_label label = {&entry->kind, small ? "GLY" : "ALA", "PROT", resid, parent};
    int32_t id = model_add_atom(m, label, position);
    m->atoms[id].fixed = entry->kind.role == HEAVY && resid <= m->recipe.fixed_residues;
  }
}

/* The bonds form a tree in which parents come first, so the later atom is the one to climb. */
static int bonds_between(const model *m, int32_t a, int32_t b) {
  int bonds = 0;
  for (; a != b; bonds++)
    if (a > b)
      a = m->labels[a].parent;
    else
      b = m->labels[b].parent;
  return bonds;
}

static void connect(model *m, int32_t id) {
  for (int32_t other = 0; other < m->atom_count; other++) {
    int bonds = bonds_between(m, id, other);
    if (bonds > FARTHEST_SPRING)
      continue;
    model_exclude(m, id, other);
    bool hydrogen = m->atoms[id].role == HYDROGEN || m->atoms[other].role == HYDROGEN;
    if (bonds == 0 || (bonds == 1 && hydrogen))
      continue;
    double length = model_distance(m, id, m->states[other].position);
    model_add_spring(m, id, (spring){other, stiffness[bonds], length});
  }
}

static void centre(model *m) {
  for (int c = 0; c < 3; c++) {
    double sum = 0;
    for (int32_t id = 0; id < m->atom_count; id++)
      sum += m->states[id].position[c];
    for (int32_t id = 0; id < m->atom_count; id++)
      m->states[id].position[c] += m->recipe.box / 2 - sum / m->atom_count;
  }
}

void solute_add(model *m, int32_t residue_count) {
  for (int32_t resid = 1; resid <= residue_count; resid++)
    add_residue(m, resid);
  for (int32_t id = 0; id < m->atom_count; id++)
    connect(m, id);
  centre(m);
}
