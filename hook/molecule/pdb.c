/* PDB: the first model as a structure, and every model as a frame. Atoms count in record order;
 * serials serve only CONECT. */
#include "hook/base/log.h"
#include "hook/molecule/array.h"
#include "hook/molecule/formats.h"
#include "hook/molecule/pdb_record.h"
#include "hook/molecule/residues.h"

#include <inttypes.h>

typedef struct serial {
  uint64_t key;
  int32_t id; /* -1 if several atoms have this serial */
} serial;

typedef struct structure_reader {
  tug_lines *lines;
  tug_builder *builder;
  tug_pdb_residues residues;
  serial *serials;
  size_t serial_capacity;
  bool sorted, lost_bonds;
} structure_reader;

static int compare_serials(const void *left, const void *right) {
  const serial *a = left, *b = right;
  return (a->key > b->key) - (a->key < b->key);
}

static tug_status add_atom(structure_reader *reader, tug_error *error) {
  tug_atom atom;
  double position[3];
  int32_t id = reader->builder->structure->atom_count;
  TUG_TRY(tug_pdb_position(reader->lines, position, error));
  TUG_TRY(tug_pdb_atom(reader->lines, &reader->residues, &atom, error));
  TUG_TRY(tug_reserve(&reader->serials, &reader->serial_capacity, (size_t)id + 1, sizeof(serial),
                      error));
  reader->serials[id] = (serial){tug_pdb_serial(reader->lines, 6), id};
  reader->sorted = false;
  return tug_builder_add_atom(reader->builder, &atom, position, error);
}

/* The atom that a CONECT field names; -1 if it is blank, or names none or several. */
static int32_t connected_atom(structure_reader *reader, size_t column) {
  size_t count = (size_t)reader->builder->structure->atom_count;
  serial *serials = reader->serials, wanted = {tug_pdb_serial(reader->lines, column), 0};
  if (!wanted.key || !serials)
    return -1;
  if (!reader->sorted) {
    qsort(serials, count, sizeof *serials, compare_serials);
    for (size_t i = 1; i < count; i++)
      if (serials[i].key == serials[i - 1].key)
        serials[i].id = serials[i - 1].id = -1;
    reader->sorted = true;
  }
  const serial *found = bsearch(&wanted, serials, count, sizeof *serials, compare_serials);
  reader->lost_bonds |= found ? found->id < 0 : wanted.key != '0';
  return found ? found->id : -1;
}

static tug_status add_bonds(structure_reader *reader, tug_error *error) {
  int32_t atom = connected_atom(reader, 6);
  for (size_t column = 11; column < reader->lines->length && column < 66; column += 5) {
    int32_t partner = connected_atom(reader, column);
    if (atom >= 0 && partner >= 0 && partner != atom)
      TUG_TRY(tug_builder_add_bond(reader->builder, atom, partner, error));
  }
  return TUG_OK;
}

/* CONECT usually lists only ligands and disulfides. It is taken for all the bonds if the only atoms
 * that it leaves out are residues of their own. */
static tug_status judge_bonds(tug_structure *structure, tug_error *error) {
  bool *bonded = calloc((size_t)structure->atom_count + 1, sizeof *bonded), complete = true;
  if (!bonded)
    return TUG_NO_MEMORY(error);
  for (int64_t i = 0; i < 2 * structure->bond_count; i++)
    bonded[structure->bonds[i]] = true;
  for (int32_t i = 1; i < structure->atom_count && complete; i++)
    complete = (bonded[i - 1] && bonded[i]) ||
               !tug_same_residue_label(&structure->atoms[i - 1], &structure->atoms[i]);
  if (complete)
    structure->has |= TUG_HAS_BONDS;
  free(bonded);
  return TUG_OK;
}

static tug_status read_records(const char *path, structure_reader *reader, tug_error *error) {
  tug_structure *structure = reader->builder->structure;
  bool first_model = true;
  int64_t later_atoms = 0;
  do {
    tug_pdb_record record;
    TUG_TRY(tug_pdb_next(reader->lines, &record, error));
    if (record == TUG_PDB_ATOM && first_model)
      TUG_TRY(add_atom(reader, error));
    else if (record == TUG_PDB_ATOM)
      later_atoms++;
    else if (record == TUG_PDB_CELL && first_model)
      TUG_TRY(tug_pdb_cell(reader->lines, structure->cell, error));
    else if (record == TUG_PDB_BONDS)
      TUG_TRY(add_bonds(reader, error));
    else if (record == TUG_PDB_BREAK && structure->atom_count > 0)
      first_model = false;
  } while (reader->lines->text);
  if (structure->atom_count > 0 && later_atoms % structure->atom_count != 0)
    tug_note("%s: only the first model's %d atoms are used; %" PRId64 " more follow its END", path,
             structure->atom_count, later_atoms);
  if (reader->lost_bonds)
    tug_note("%s: CONECT bonds to serials that no atom or several atoms have are left out", path);
  structure->has = TUG_HAS_NAMES | TUG_HAS_BETA;
  tug_structure_sort_bonds(structure);
  return structure->bond_count && !reader->lost_bonds ? judge_bonds(structure, error) : TUG_OK;
}

tug_status tug_pdb_read(const char *path, const tug_format *format, tug_builder *builder,
                        tug_error *error) {
  (void)format;
  structure_reader reader = {.builder = builder};
  TUG_TRY(tug_lines_open(path, &reader.lines, error));
  tug_status status = read_records(path, &reader, error);
  tug_lines_close(reader.lines);
  free(reader.serials);
  return status;
}

/* Frames are found by reading on from the last one, so memory does not grow with their number. */
typedef struct frame_reader {
  tug_lines *lines;
  int32_t atom_count;
  int64_t next_frame;
  double cell[9]; /* holds until another CRYST1 */
} frame_reader;

/* Counts the next model's atoms, and with `xyz` reads them. A last line cut short does not count.
 */
static tug_status read_model(frame_reader *reader, float *xyz, int64_t *count, tug_error *error) {
  tug_lines *lines = reader->lines;
  tug_pdb_record record;
  *count = 0;
  do {
    TUG_TRY(tug_pdb_next(lines, &record, error));
    bool whole = lines->ended || lines->length >= 54;
    if (record == TUG_PDB_CELL && whole)
      TUG_TRY(tug_pdb_cell(lines, reader->cell, error));
    if (record != TUG_PDB_ATOM || !whole)
      continue;
    if (xyz && *count < reader->atom_count) {
      double position[3];
      TUG_TRY(tug_pdb_position(lines, position, error));
      for (int64_t c = 0; c < 3; c++)
        xyz[*count + c * reader->atom_count] = (float)position[c];
    }
    ++*count;
  } while (lines->text && !(record == TUG_PDB_BREAK && *count > 0));
  reader->next_frame++;
  return TUG_OK;
}

static void start_over(frame_reader *reader) {
  rewind(reader->lines->file);
  reader->lines->number = reader->next_frame = 0;
  memset(reader->cell, 0, sizeof reader->cell);
}

static tug_status open_frames(const char *path, const tug_format *format, void **state,
                              tug_trajectory_info *info, tug_error *error) {
  (void)format;
  frame_reader *reader = *state = calloc(1, sizeof *reader);
  if (!reader)
    return TUG_NO_MEMORY(error);
  TUG_TRY(tug_lines_open(path, &reader->lines, error));
  int64_t count;
  TUG_TRY(read_model(reader, NULL, &count, error));
  if (count == 0 || count > INT32_MAX)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "this PDB file has %" PRId64 " atoms", count);
  info->atom_count = reader->atom_count = (int32_t)count;
  for (; count == reader->atom_count; info->frame_count++)
    TUG_TRY(read_model(reader, NULL, &count, error));
  if (count > reader->atom_count || (count > 0 && reader->lines->text))
    return TUG_BAD_LINE(reader->lines, error, "a model of %" PRId64 " atoms ends; the first has %d",
                        count, reader->atom_count);
  if (count > 0)
    tug_note("%s: frame %" PRId64 " is truncated, and is left out", path, info->frame_count);
  start_over(reader);
  return TUG_OK;
}

static tug_status read_frame(void *state, int64_t frame, float *xyz, double cell[9],
                             tug_error *error) {
  frame_reader *reader = state;
  if (frame < reader->next_frame)
    start_over(reader);
  int64_t count = 0;
  tug_status status = TUG_OK;
  while (status == TUG_OK && reader->next_frame <= frame)
    status = read_model(reader, reader->next_frame == frame ? xyz : NULL, &count, error);
  if (status == TUG_OK && count != reader->atom_count)
    status = TUG_FAIL(error, TUG_ERROR_INPUT, "the file changed while it was read");
  memcpy(cell, reader->cell, sizeof reader->cell);
  if (status != TUG_OK)
    start_over(reader);
  return status;
}

static void close_frames(void *state) {
  frame_reader *reader = state;
  tug_lines_close(reader->lines);
  free(reader);
}

const tug_frame_reader tug_pdb_frames = {open_frames, read_frame, close_frames};
