/* The topology block: this header, then one record per atom, then two int32 ids per bond. */
#ifndef TUG_IPC_TOPOLOGY_H
#define TUG_IPC_TOPOLOGY_H

#include <stddef.h>
#include <stdint.h>

enum {
  TUG_TOPOLOGY_NAMES = 1,
  TUG_TOPOLOGY_MASSES = 2,
  TUG_TOPOLOGY_CHARGES = 4,
  TUG_TOPOLOGY_BONDS = 8
};

typedef struct tug_topology_header {
  uint32_t has, reserved;
  int64_t bond_count;
} tug_topology_header;

/* Labels are padded with zeros, and end with at least one. */
typedef struct tug_topology_atom {
  double mass, charge;
  char name[16], type[16], element[16], resname[16], chain[16], segname[16];
  int32_t resid, reserved;
} tug_topology_atom;

static inline tug_topology_atom *tug_topology_atoms(tug_topology_header *header) {
  return (tug_topology_atom *)(header + 1);
}

static inline int32_t *tug_topology_bonds(tug_topology_header *header, int32_t atom_count) {
  return (int32_t *)(tug_topology_atoms(header) + atom_count);
}

static inline size_t tug_topology_bytes(int32_t atom_count, int64_t bond_count) {
  return sizeof(tug_topology_header) + sizeof(tug_topology_atom) * (size_t)atom_count +
         2 * sizeof(int32_t) * (size_t)bond_count;
}

#endif
