/* The first force evaluation: all atoms go to rank 0 once, which gives the hook their topology. */
#include "job.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_ATOMS = 80 * 1000 * 1000 }; /* so that every message's length fits MPI's int */

typedef struct atom_record {
  double tag, type, molecule, mass, charge, flags, position[3];
} atom_record;

int tug_lammps_find(const int *tags, int count, int tag) {
  if (!count || tag < tags[0] || tag > tags[count - 1])
    return -1;
  if (tag - tags[0] < count && tags[tag - tags[0]] == tag)
    return tag - tags[0];
  int low = 0;
  for (int high = count - 1; low < high;) {
    int middle = low + (high - low) / 2;
    if (tags[middle] < tag)
      low = middle + 1;
    else
      high = middle;
  }
  return tags[low] == tag ? low : -1;
}

void tug_lammps_cell(const tug_lammps_job *job, double cell[9]) {
  const double tilts[9] = {0, 0, 0, *job->xy, 0, 0, *job->xz, *job->yz, 0};
  for (int k = 0; k < 3; k++)
    for (int c = 0; c < 3; c++)
      cell[3 * k + c] = !job->periodic[k] ? 0
                        : k == c          ? job->high[c] - job->low[c]
                                          : tilts[3 * k + c];
}

static int describe_own_atoms(tug_lammps_job *job) {
  void *lammps = job->lammps;
  int count = lammps_extract_setting(lammps, "nlocal");
  const int *tags = lammps_extract_atom(lammps, "id"), *types = lammps_extract_atom(lammps, "type"),
            *images = lammps_extract_atom(lammps, "image"),
            *molecules = lammps_extract_atom(lammps, "molecule");
  const double *by_type = lammps_extract_atom(lammps, "mass"),
               *by_atom = lammps_extract_atom(lammps, "rmass"),
               *charges = lammps_extract_atom(lammps, "q");
  double **x = (double **)lammps_extract_atom(lammps, "x");
  atom_record *atoms = tug_lammps_reserve(job, &job->records, sizeof *atoms * (size_t)count);
  for (int i = 0; i < count; i++)
    atoms[i] = (atom_record){.tag = tags[i],
                             .type = types[i],
                             .molecule = molecules ? molecules[i] : 0,
                             .mass = by_atom ? by_atom[i] : by_type[types[i]],
                             .charge = charges ? charges[i] : 0,
                             .flags = images[i],
                             .position = {x[i][0], x[i][1], x[i][2]}};
  return count;
}

static int by_tag(const void *a, const void *b) {
  double first = ((const atom_record *)a)->tag, second = ((const atom_record *)b)->tag;
  return (first > second) - (first < second);
}

/* Turns LAMMPS's triples of type, tag and tag into pairs of ids, in place. */
static void convert_bonds(tug_lammps_job *job) {
  int *bonds = job->bonds;
  int64_t kept = 0;
  for (int64_t i = 0; i < job->bond_count; i++) {
    int a = tug_lammps_find(job->tags, job->options.atom_count, bonds[3 * i + 1]),
        b = tug_lammps_find(job->tags, job->options.atom_count, bonds[3 * i + 2]);
    if (a < 0 || b < 0)
      continue;
    bonds[2 * kept] = a;
    bonds[2 * kept++ + 1] = b;
  }
  job->bond_count = kept;
}

/* A data file's image flags may split molecules, and only bonds can show that they do not. */
static bool are_molecules_whole(tug_lammps_job *job, const atom_record *atoms) {
  double cell[9];
  tug_lammps_cell(job, cell);
  tug_lammps_take_cell(job, cell);
  for (int32_t id = 0; id < job->options.atom_count; id++)
    tug_lammps_take_atom(job, &job->rows[id], atoms[id].position, (int)atoms[id].flags);
  return job->bond_count > 0 && tug_lammps_split_bond(job) < 0;
}

/* LAMMPS's atoms have no names, so the number of the type stands for one. */
static tug_status create_hook(tug_lammps_job *job, const atom_record *atoms) {
  size_t count = (size_t)job->options.atom_count;
  int type_count = lammps_extract_setting(job->lammps, "ntypes");
  char(*labels)[12] = tug_lammps_allocate(job, (size_t)type_count + 1, sizeof *labels);
  for (int type = 1; type <= type_count; type++)
    snprintf(labels[type], sizeof *labels, "%d", type);
  double *masses = tug_lammps_allocate(job, 2 * count, sizeof(double)), *charges = masses + count;
  int32_t *resids = tug_lammps_allocate(job, count, sizeof(int32_t));
  const char **names = (const char **)tug_lammps_allocate(job, count, sizeof(char *));
  for (size_t id = 0; id < count; id++) {
    masses[id] = atoms[id].mass;
    charges[id] = atoms[id].charge;
    resids[id] = (int32_t)atoms[id].molecule;
    names[id] = labels[(int)atoms[id].type];
  }
  tug_topology topology = {.size = sizeof topology,
                           .masses = masses,
                           .charges = charges,
                           .bonds = job->bonds,
                           .bond_count = job->bond_count,
                           .resids = resids,
                           .names = names};
  tug_hook_options options = job->options;
  options.topology = &topology;
  tug_status status = tug_hook_create(&options, &job->hook, &job->error);
  free(labels);
  free(masses);
  free(resids);
  free((void *)names);
  return status;
}

#define COLUMN(member, type)                                                                       \
  { {&rows->member[0], &rows->member[1], &rows->member[2]}, type, sizeof *rows, 1 }

static tug_status create_domain(tug_lammps_job *job, int count) {
  atom_record *atoms = job->records.data;
  qsort(atoms, (size_t)count, sizeof *atoms, by_tag);
  job->tags = tug_lammps_allocate(job, (size_t)count, sizeof(int));
  for (int id = 0; id < count; id++) {
    job->tags[id] = (int)atoms[id].tag;
    if (count != job->options.atom_count || job->tags[id] <= (id ? job->tags[id - 1] : 0)) {
      snprintf(job->error.message, sizeof job->error.message,
               "mdtug: every atom needs an ID of its own; use 'atom_modify id yes'");
      return TUG_ERROR_INPUT;
    }
  }
  tug_lammps_row *rows = job->rows = tug_lammps_allocate(job, (size_t)count, sizeof *rows);
  convert_bonds(job);
  job->options.flags = are_molecules_whole(job, atoms) ? TUG_WHOLE_MOLECULES : 0;
  tug_status status = create_hook(job, atoms);
  if (status != TUG_OK)
    return status;
  tug_domain table = {.size = sizeof table,
                      .count = count,
                      .positions = COLUMN(position, TUG_F64),
                      .velocities = COLUMN(velocity, TUG_F64),
                      .images = COLUMN(image, TUG_I32)};
  table.forces[0] = (tug_array)COLUMN(bias, TUG_F64);
  table.forces[1] = (tug_array)COLUMN(force, TUG_F64);
  return tug_hook_set_domain(job->hook, 0, &table, &job->error);
}

/* Under `atom_style template` the bonds are in the molecule templates, which the C library does not
 * show, and lammps_gather_bonds would crash on the atoms' missing lists. The bonds then stay NULL,
 * so that the sidecar takes them from a structure file or from distances. */
static void gather_bonds(tug_lammps_job *job) {
  int64_t count = *(const int64_t *)lammps_extract_global(job->lammps, "nbonds");
  if (count && lammps_extract_setting(job->lammps, "bond_per_atom") < 1)
    return;
  int *bonds = tug_lammps_allocate(job, 3 * (size_t)count, sizeof(int));
  if (count)
    lammps_gather_bonds(job->lammps, bonds);
  if (job->rank != 0) {
    free(bonds);
    return;
  }
  job->bonds = bonds;
  job->bond_count = count;
}

void tug_lammps_start(tug_lammps_job *job) {
  if (*job->atom_count < 1 || *job->atom_count > MOST_ATOMS)
    tug_lammps_fail(job, "mdtug: there are %lld atoms, and the plugin takes 1 to %d",
                    (long long)*job->atom_count, MOST_ATOMS);
  job->options.atom_count = (int32_t)*job->atom_count;
  int count = tug_lammps_gather(job, describe_own_atoms(job), sizeof(atom_record) / sizeof(double));
  gather_bonds(job);
  tug_status status = job->rank == 0 ? create_domain(job, count) : TUG_OK;
  tug_lammps_broadcast(job, &status, sizeof status);
  tug_lammps_check(job, status);
  job->started = true;
}
