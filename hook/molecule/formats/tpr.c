/* GROMACS's run input, through chemfiles. */
#include "hook/base/error.h"
#include "hook/molecule/formats/chemfiles.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/model/elements.h"

#include <stdlib.h>
#include <string.h>

static bool describe_atom(const tug_chemfile *file, const void *topology, uint64_t id,
                          tug_atom *atom, bool *continues_residue) {
  const tug_chemfiles *api = file->api;
  void *handle = api->atom_from_frame(file->frame, id);
  const void *residue = api->residue_for_atom(topology, id);
  void *type = handle ? api->atom_get_property(handle, "ff_type") : NULL;
  char symbol[TUG_LABEL_SIZE] = "";
  int64_t resid = 0;
  bool described = handle && residue && !api->atom_name(handle, atom->name, TUG_LABEL_SIZE) &&
                   !api->atom_type(handle, symbol, TUG_LABEL_SIZE) &&
                   !api->atom_mass(handle, &atom->mass) &&
                   !api->atom_charge(handle, &atom->charge) && !api->residue_id(residue, &resid) &&
                   !api->residue_name(residue, atom->resname, TUG_LABEL_SIZE) &&
                   !(id > 0 && api->residue_contains(residue, id - 1, continues_residue)) &&
                   !(type && api->property_get_string(type, atom->type, TUG_LABEL_SIZE));
  atom->resid = (int32_t)resid;
  /* Where the file has no element, chemfiles repeats the name, and CA is not calcium. */
  const tug_element *element = tug_element_find(symbol, strlen(symbol));
  if (element && strcmp(element->symbol, symbol) == 0)
    memcpy(atom->element, element->symbol, sizeof element->symbol);
  api->free(type);
  api->free(residue);
  api->free(handle);
  return described;
}

static tug_status add_bonds(const tug_chemfile *file, const void *topology, tug_builder *builder,
                            tug_error *error) {
  uint64_t count = 0;
  file->api->topology_bonds_count(topology, &count);
  uint64_t(*bonds)[2] = calloc(count + 1, sizeof *bonds);
  if (!bonds)
    return TUG_NO_MEMORY(error);
  tug_status status =
      file->api->topology_bonds(topology, bonds, count) == 0
          ? TUG_OK
          : TUG_FAIL(error, TUG_ERROR_INPUT, "chemfiles: %s", file->api->last_error());
  for (uint64_t i = 0; i < count && status == TUG_OK; i++)
    status = tug_builder_add_bond(builder, (int32_t)bonds[i][0], (int32_t)bonds[i][1], error);
  free(bonds);
  return status;
}

/* The file numbers residues within each molecule, so every water is 1. GROMACS shows molecules of
 * one residue numbered on from the highest number in any larger one. */
static tug_status renumber(tug_structure *structure, int32_t count, tug_error *error) {
  const int32_t *residue = structure->residue;
  bool *linked = calloc((size_t)count + 1, sizeof *linked);
  if (!linked)
    return TUG_NO_MEMORY(error);
  for (int64_t i = 0; i < 2 * structure->bond_count; i++)
    linked[residue[structure->bonds[i]]] |=
        residue[structure->bonds[i]] != residue[structure->bonds[i ^ 1]];
  int64_t last = 0;
  for (int32_t i = 0; i < count; i++)
    if (linked[residue[i]] && structure->atoms[i].resid > last)
      last = structure->atoms[i].resid;
  for (int32_t i = 0; i < count; i++)
    if (!linked[residue[i]]) {
      last += i == 0 || residue[i] != residue[i - 1];
      structure->atoms[i].resid = (int32_t)last;
    }
  free(linked);
  return TUG_OK;
}

static tug_status add_topology(const tug_chemfile *file, const void *topology, tug_builder *builder,
                               tug_error *error) {
  tug_structure *structure = builder->structure;
  structure->has = TUG_HAS_NAMES | TUG_HAS_CHARGES | TUG_HAS_BONDS;
  structure->residue = calloc(file->atom_count + 1, sizeof *structure->residue);
  if (!structure->residue)
    return TUG_NO_MEMORY(error);
  for (uint64_t i = 0; i < file->atom_count; i++) {
    tug_atom atom = {0};
    bool continues = false;
    if (!topology || !describe_atom(file, topology, i, &atom, &continues))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "chemfiles: %s", file->api->last_error());
    TUG_TRY(tug_builder_add_atom(builder, &atom, file->positions[i], error));
    structure->residue[i] = i == 0 ? 0 : structure->residue[i - 1] + !continues;
    if (atom.mass > 0) /* chemfiles says 0 for unknown too */
      structure->has |= TUG_HAS_MASSES;
  }
  TUG_TRY(add_bonds(file, topology, builder, error));
  return renumber(structure, (int32_t)file->atom_count, error);
}

static tug_status read_structure(const char *path, tug_builder *builder, tug_error *error) {
  tug_chemfile file = {0};
  tug_status status = tug_chemfile_open(&file, path, "TPR", error);
  if (status == TUG_OK)
    status = tug_chemfile_read(&file, 0, builder->structure->cell, error);
  if (status == TUG_ERROR_INPUT)
    tug_error_prefix(error, "damaged, or from a GROMACS that chemfiles does not know (for one "
                            "after 2023, convert it: gmx editconf -f run.tpr -o run.gro)");
  if (status == TUG_OK) {
    const void *topology = file.api->topology_from_frame(file.frame);
    status = add_topology(&file, topology, builder, error);
    file.api->free(topology);
  }
  tug_chemfile_close(&file);
  return status;
}

const tug_format tug_tpr_format = {"TPR", .read_structure = read_structure};
