/* Makes groups whole in two stages. Each molecule is joined along its bonds or, with no bonds,
 * along runs of atoms that are each near the one before. A group's molecules are then brought
 * together along each cell vector, by cutting the cell where it is clearly the emptiest. */
#include "hook/base/error.h"
#include "hook/molecule/model/groups.h"
#include "kernels/common/images.h"

#include <stdlib.h>
#include <string.h>

/* Longer than the step from one alpha carbon or phosphorus to the next. */
static const double NEAR_ANGSTROM = 8;
/* A narrower gap is no more than the space between neighbours. */
static const double LEAST_GAP_ANGSTROM = 4;
/* A run of near atoms that spans this many cells is the rows of a crystal, and no molecule. */
static const double MOST_UNBONDED_CELLS = 1.5;

typedef struct point {
  double fractions[3], images[3];
  int32_t piece;
} point;

/* A molecule, or a run of near atoms. */
typedef struct piece {
  double low[3], high[3]; /* fractions of the cell */
  double mass;            /* its fraction of the group's */
  double moves[3];        /* the cell vectors that bring it to the others */
  unsigned endless;       /* bit k: it goes on into its own image along cell vector k */
} piece;

typedef struct interval {
  double start, length;
} interval;

typedef struct joining {
  const tug_groups *groups;
  const tug_cell *cell;
  point *points;
  piece *pieces;
  interval *intervals;
} joining;

/* Puts b in the image nearest to a, and returns their squared distance there. */
static double place_beside(const tug_cell *cell, const point *a, point *b) {
  double hop[3] = {0};
  for (int k = 0; k < 3; k++) {
    double apart = b->fractions[k] - a->fractions[k], n = tug_round(apart);
    b->images[k] = a->images[k] - n;
    for (int c = 0; c < 3; c++)
      hop[c] += (apart - n) * cell->vector[k][c];
  }
  return tug_dot(hop, hop);
}

static void follow_bonds(const joining *j) {
  const tug_groups *groups = j->groups;
  for (int32_t i = 0; i < groups->atom_count; i++) {
    j->points[i].piece = groups->atoms[i].molecule;
    if (groups->atoms[i].parent >= 0)
      place_beside(j->cell, &j->points[groups->atoms[i].parent], &j->points[i]);
  }
  for (int32_t r = 0; r < groups->ring_count; r++) {
    const point *end = &j->points[groups->rings[r][1]];
    point beside = *end;
    place_beside(j->cell, &j->points[groups->rings[r][0]], &beside);
    for (int k = 0; k < 3; k++)
      j->pieces[end->piece].endless |= (unsigned)(beside.images[k] != end->images[k]) << k;
  }
}

static void follow_near_atoms(const joining *j, int g) {
  const int32_t *places = j->groups->places[g];
  for (int32_t i = 0; i < j->groups->atom_count; i++) {
    j->points[i].piece = -1;
    j->pieces[i].endless = 0;
  }
  for (int32_t i = 0; i < j->groups->items[g].count; i++) {
    point *atom = &j->points[places[i]], *before = i ? &j->points[places[i - 1]] : NULL;
    bool near = before && place_beside(j->cell, before, atom) < NEAR_ANGSTROM * NEAR_ANGSTROM;
    atom->piece = near ? before->piece : i;
    if (!near)
      memset(atom->images, 0, sizeof atom->images);
  }
}

static void measure_pieces(const joining *j, int g) {
  const tug_groups *groups = j->groups;
  for (piece *p = j->pieces; p < j->pieces + groups->atom_count; p++)
    *p = (piece){
        {HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, .endless = p->endless};
  for (const point *atom = j->points; atom < j->points + groups->atom_count; atom++)
    for (int k = 0; atom->piece >= 0 && k < 3; k++) {
      piece *p = &j->pieces[atom->piece];
      p->low[k] = fmin(p->low[k], atom->fractions[k] + atom->images[k]);
      p->high[k] = fmax(p->high[k], atom->fractions[k] + atom->images[k]);
      p->endless |= (unsigned)(!groups->bonded && p->high[k] - p->low[k] > MOST_UNBONDED_CELLS)
                    << k;
    }
  for (int32_t i = 0; i < groups->items[g].count; i++)
    j->pieces[j->points[groups->places[g][i]].piece].mass += groups->items[g].fractions[i];
}

static int compare_starts(const void *a, const void *b) {
  double first = ((const interval *)a)->start, second = ((const interval *)b)->start;
  return (first > second) - (first < second);
}

/* Finds the two widest gaps between the pieces along cell vector k, and returns the middle of the
 * widest. Each piece counts with its extent, or as its middle alone. */
static double find_gaps(const joining *j, int k, bool extents, double widest[2]) {
  size_t count = 0;
  double covered = -HUGE_VAL, middle = 0;
  for (const piece *p = j->pieces; p < j->pieces + j->groups->atom_count; p++) {
    if (!(p->mass > 0))
      continue;
    double start = extents ? p->low[k] : (p->low[k] + p->high[k]) / 2;
    interval *added = &j->intervals[count++];
    *added = (interval){start - floor(start), extents ? p->high[k] - p->low[k] : 0};
    covered = fmax(covered, added->start + added->length - 1);
  }
  qsort(j->intervals, count, sizeof(interval), compare_starts);
  widest[0] = widest[1] = 0;
  for (const interval *next = j->intervals; next < j->intervals + count; next++) {
    double gap = next->start - covered;
    middle = gap > widest[0] ? covered + gap / 2 : middle;
    widest[1] = fmax(widest[1], fmin(gap, widest[0]));
    widest[0] = fmax(widest[0], gap);
    covered = fmax(covered, next->start + next->length);
  }
  return middle;
}

static double cells_past(const piece *p, int k, double cut) {
  return floor((p->low[k] + p->high[k]) / 2 - cut);
}

static void gather_pieces(const joining *j, int g, int k, tug_join *join) {
  const double *reciprocal = j->cell->reciprocal[k];
  double least = LEAST_GAP_ANGSTROM * sqrt(tug_dot(reciprocal, reciprocal)), gaps[2];
  double cut = find_gaps(j, k, true, gaps);
  bool roomy = gaps[0] > least;
  if (gaps[0] <= 0.5 && !(roomy && gaps[0] > 2 * gaps[1])) {
    cut = find_gaps(j, k, false, gaps);
    if (gaps[0] <= 0.5) {
      *(roomy ? &join->ambiguous : &join->fills) |= 1U << k;
      return;
    }
  }
  double first = cells_past(&j->pieces[j->points[j->groups->places[g][0]].piece], k, cut);
  for (piece *p = j->pieces; p < j->pieces + j->groups->atom_count; p++)
    if (p->mass > 0) {
      p->moves[k] = first - cells_past(p, k, cut);
      join->images[k] += p->mass * p->moves[k];
    }
}

static void join_group(const joining *j, int g, tug_join *join, int32_t (*images)[3]) {
  const tug_group *group = &j->groups->items[g];
  *join = (tug_join){0};
  if (images)
    memset(images, 0, sizeof *images * (size_t)group->count);
  if (!j->groups->bonded)
    follow_near_atoms(j, g);
  measure_pieces(j, g);
  for (int32_t i = 0; i < group->count; i++)
    join->fills |= j->pieces[j->points[j->groups->places[g][i]].piece].endless;
  for (int k = 0; k < 3; k++) {
    if (join->fills >> k & 1 || tug_dot(j->cell->vector[k], j->cell->vector[k]) == 0)
      continue;
    for (int32_t i = 0; i < group->count; i++)
      join->images[k] += group->fractions[i] * j->points[j->groups->places[g][i]].images[k];
    gather_pieces(j, g, k, join);
    for (int32_t i = 0; images && i < group->count; i++) {
      const point *atom = &j->points[j->groups->places[g][i]];
      images[i][k] = (int32_t)tug_whole_images(atom->images[k] + j->pieces[atom->piece].moves[k]);
    }
  }
}

tug_status tug_groups_join(const tug_groups *groups, const double *positions, const tug_cell *cell,
                           tug_join joins[TUG_MAX_GROUPS], tug_error *error) {
  return tug_groups_join_atoms(groups, positions, cell, joins, NULL, error);
}

tug_status tug_groups_join_atoms(const tug_groups *groups, const double *positions,
                                 const tug_cell *cell, tug_join *joins, int32_t (*images)[3],
                                 tug_error *error) {
  size_t count = (size_t)groups->atom_count;
  joining j = {groups, cell, calloc(count, sizeof(point)), calloc(count, sizeof(piece)),
               calloc(count, sizeof(interval))};
  tug_status status = j.points && j.pieces && j.intervals ? TUG_OK : TUG_NO_MEMORY(error);
  for (size_t i = 0; status == TUG_OK && i < count; i++) {
    for (int k = 0; k < 3; k++)
      j.points[i].fractions[k] = tug_dot(cell->reciprocal[k], &positions[3 * i]);
    if (!isfinite(tug_dot(&positions[3 * i], &positions[3 * i])))
      status = TUG_FAIL(error, TUG_ERROR_RUNTIME, "the position of atom %d is not finite",
                        groups->atoms[i].id);
  }
  if (status == TUG_OK && groups->bonded)
    follow_bonds(&j);
  for (int g = 0; status == TUG_OK && g < groups->count; g++)
    join_group(&j, g, &joins[g], g ? NULL : images);
  free(j.points);
  free(j.pieces);
  free(j.intervals);
  return status;
}
