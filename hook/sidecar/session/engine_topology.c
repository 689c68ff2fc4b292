#include "hook/sidecar/session/engine_topology.h"

#include "hook/base/error.h"
#include "ipc/topology.h"

#include <stdlib.h>
#include <string.h>

static void copy_label(char to[TUG_LABEL_SIZE], const char *from) {
  memcpy(to, from, TUG_LABEL_SIZE - 1);
  to[TUG_LABEL_SIZE - 1] = 0;
}

static void copy_names(const tug_topology_atom *from, tug_atom *to) {
  to->resid = from->resid;
  copy_label(to->name, from->name);
  copy_label(to->type, from->type);
  copy_label(to->element, from->element);
  copy_label(to->resname, from->resname);
  copy_label(to->chain, from->chain);
  copy_label(to->segname, from->segname);
}

static tug_status copy_bonds(const int32_t *bonds, int64_t count, tug_structure *structure,
                             tug_error *error) {
  free(structure->bonds);
  structure->bond_count = 0;
  structure->bonds = calloc(2 * (size_t)count + 1, sizeof(int32_t));
  if (!structure->bonds)
    return TUG_NO_MEMORY(error);
  for (int64_t i = 0; i < 2 * count; i++) {
    structure->bonds[i] = bonds[i];
    if (structure->bonds[i] < 0 || structure->bonds[i] >= structure->atom_count)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the engine's topology has a bond to atom %d",
                      structure->bonds[i]);
  }
  structure->bond_count = count;
  structure->has |= TUG_HAS_BONDS;
  return TUG_OK;
}

static tug_status overlay(tug_topology_header *shared, size_t bytes, tug_structure *structure,
                          tug_error *error) {
  tug_topology_header header = *shared;
  if (header.bond_count < 0 || (size_t)header.bond_count > bytes ||
      tug_topology_bytes(structure->atom_count, header.bond_count) > bytes)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the engine's topology is damaged");
  bool names = (header.has & TUG_TOPOLOGY_NAMES) && !(structure->has & TUG_HAS_NAMES);
  for (int32_t id = 0; id < structure->atom_count; id++) {
    const tug_topology_atom *from = &tug_topology_atoms(shared)[id];
    tug_atom *to = &structure->atoms[id];
    to->mass = header.has & TUG_TOPOLOGY_MASSES ? from->mass : to->mass;
    to->charge = header.has & TUG_TOPOLOGY_CHARGES ? from->charge : to->charge;
    if (names)
      copy_names(from, to);
    if (names && to->element[0])
      structure->has |= TUG_HAS_ELEMENTS;
  }
  structure->has |= (names ? TUG_HAS_NAMES : 0) |
                    (header.has & TUG_TOPOLOGY_MASSES ? TUG_HAS_MASSES : 0) |
                    (header.has & TUG_TOPOLOGY_CHARGES ? TUG_HAS_CHARGES : 0);
  if (header.has & TUG_TOPOLOGY_BONDS)
    TUG_TRY(copy_bonds(tug_topology_bonds(shared, structure->atom_count), header.bond_count,
                       structure, error));
  return TUG_OK;
}

tug_status tug_engine_topology_merge(const tug_folder *folder, const tug_description *engine,
                                     tug_structure **structure, tug_error *error) {
  if (*structure && (*structure)->atom_count != engine->atom_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the structure has %d atoms, but the simulation has %d",
                    (*structure)->atom_count, engine->atom_count);
  if (!*structure)
    TUG_TRY(tug_structure_create(engine->atom_count, structure, error));
  if (engine->topology.kind == TUG_SHARED_FILE) {
    tug_mappings mappings = {0};
    void *shared;
    tug_status status =
        tug_mappings_open(&mappings, folder, &engine->topology,
                          tug_topology_bytes(engine->atom_count, 0), &shared, error);
    if (status == TUG_OK)
      status = overlay(shared, engine->topology.length, *structure, error);
    tug_mappings_close(&mappings);
    TUG_TRY(status);
  }
  return tug_structure_index(*structure, error);
}
