#include "hook/core/topology.h"

#include "ipc/topology.h"

#include <inttypes.h>
#include <string.h>

static void copy_label(char to[16], const char *const *labels, int32_t id) {
  if (labels && labels[id])
    memcpy(to, labels[id], strnlen(labels[id], 15));
}

static tug_status check(const tug_topology *topology, int32_t atom_count, tug_error *error) {
  if (topology->bond_count < 0 || topology->bond_count > 64 * (int64_t)atom_count ||
      (topology->bond_count && !topology->bonds))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "bond_count is %" PRId64 ": it needs `bonds`, and at most 64 bonds per atom",
                    topology->bond_count);
  for (int64_t i = 0; i < 2 * topology->bond_count; i++)
    if (topology->bonds[i] < 0 || topology->bonds[i] >= atom_count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "bond %" PRId64 " names atom %d, of %d", i / 2,
                      topology->bonds[i], atom_count);
  for (int32_t id = 0; topology->masses && id < atom_count; id++)
    if (!isfinite(topology->masses[id]) || topology->masses[id] < 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "atom %d has mass %g", id, topology->masses[id]);
  return TUG_OK;
}

tug_status tug_topology_publish(tug_hook *hook, tug_error *error) {
  if (!hook->options.topology)
    return TUG_OK;
  int32_t atom_count = hook->options.atom_count;
  tug_topology given;
  TUG_TRY(tug_struct_adopt(&given, sizeof given, TUG_SIZE_THROUGH(tug_topology, segnames),
                           hook->options.topology, "tug_topology", error));
  TUG_TRY(check(&given, atom_count, error));
  TUG_TRY(tug_block_create(&hook->folder, TUG_HOST,
                           tug_topology_bytes(atom_count, given.bond_count), false, &hook->topology,
                           error));
  tug_topology_header *header = hook->topology.base;
  header->has = (given.names ? TUG_TOPOLOGY_NAMES : 0) | (given.masses ? TUG_TOPOLOGY_MASSES : 0) |
                (given.charges ? TUG_TOPOLOGY_CHARGES : 0) | (given.bonds ? TUG_TOPOLOGY_BONDS : 0);
  header->bond_count = given.bond_count;
  for (int32_t id = 0; id < atom_count; id++) {
    tug_topology_atom *atom = &tug_topology_atoms(header)[id];
    atom->mass = given.masses ? given.masses[id] : 0;
    atom->charge = given.charges ? given.charges[id] : 0;
    atom->resid = given.resids ? given.resids[id] : 0;
    copy_label(atom->name, given.names, id);
    copy_label(atom->type, given.types ? given.types : given.names, id);
    copy_label(atom->element, given.elements, id);
    copy_label(atom->resname, given.resnames, id);
    copy_label(atom->chain, given.chains, id);
    copy_label(atom->segname, given.segnames, id);
  }
  if (given.bonds)
    memcpy(tug_topology_bonds(header, atom_count), given.bonds,
           2 * sizeof(int32_t) * (size_t)given.bond_count);
  return TUG_OK;
}
