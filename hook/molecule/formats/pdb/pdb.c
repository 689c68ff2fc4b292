/* PDB: the first model as a structure, and every model as a frame. Atoms count in record order;
 * serials serve only CONECT. */
#include "hook/base/log.h"
#include "hook/molecule/formats/pdb/pdb_record.h"
#include "hook/molecule/formats/text_frames.h"
#include "hook/molecule/model/array.h"
#include "hook/molecule/model/residues.h"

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
  if (!tug_pdb_flags(reader->lines, &atom) && !reader->builder->structure->bad_beta_line)
    reader->builder->structure->bad_beta_line = reader->lines->number;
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
  bool first_model = true, has_cell = false;
  int64_t later_atoms = 0;
  do {
    tug_pdb_record record;
    TUG_TRY(tug_pdb_next(reader->lines, &record, error));
    if (record == TUG_PDB_ATOM && first_model)
      TUG_TRY(add_atom(reader, error));
    else if (record == TUG_PDB_ATOM)
      later_atoms++;
    else if (record == TUG_PDB_CELL && (first_model || !has_cell))
      TUG_TRY(tug_pdb_cell(reader->lines, structure->cell, error));
    else if (record == TUG_PDB_BONDS)
      TUG_TRY(add_bonds(reader, error));
    else if (record == TUG_PDB_BREAK && structure->atom_count > 0)
      first_model = false;
    has_cell |= record == TUG_PDB_CELL;
  } while (reader->lines->text);
  if (structure->atom_count > 0 && later_atoms % structure->atom_count != 0)
    tug_note("%s: only the first model's %d atoms are used; %" PRId64 " more follow its END", path,
             structure->atom_count, later_atoms);
  if (reader->lost_bonds)
    tug_note("%s: CONECT bonds to serials that no atom or several atoms have are left out", path);
  structure->has = TUG_HAS_NAMES | (structure->bad_beta_line ? 0 : TUG_HAS_BETA);
  tug_structure_sort_bonds(structure);
  return structure->bond_count && !reader->lost_bonds ? judge_bonds(structure, error) : TUG_OK;
}

static tug_status read_structure(const tug_input *input, tug_builder *builder, tug_error *error) {
  structure_reader reader = {.builder = builder};
  TUG_TRY(tug_lines_of(input, &reader.lines, error));
  tug_status status = read_records(input->path, &reader, error);
  tug_lines_close(reader.lines);
  free(reader.serials);
  return status;
}

/* A model whose last line is cut short was still being written, and counts as truncated. */
static tug_status read_model(tug_lines *lines, tug_text_frame *frame, tug_error *error) {
  tug_pdb_record record;
  bool own_cell = false;
  do {
    TUG_TRY(tug_pdb_next(lines, &record, error));
    own_cell |= record == TUG_PDB_CELL;
    double position[3] = {0};
    if (record == TUG_PDB_OTHER && strncmp(lines->text, "TITLE ", 6) == 0)
      tug_text_frame_read_title(frame, lines->text);
    if (record != TUG_PDB_ATOM && record != TUG_PDB_CELL)
      continue;
    frame->torn = !lines->ended && lines->length < 54;
    if (frame->torn)
      return TUG_OK;
    if (record == TUG_PDB_CELL)
      TUG_TRY(tug_pdb_cell(lines, frame->cell, error));
    else if (frame->xyz)
      TUG_TRY(tug_pdb_position(lines, position, error));
    if (record == TUG_PDB_ATOM)
      tug_text_frame_add(frame, position);
  } while (lines->text && !(record == TUG_PDB_BREAK && frame->count > 0));
  /* Some writers put the cell after its model. */
  TUG_TRY(tug_pdb_next(lines, &record, error));
  lines->again = own_cell || record != TUG_PDB_CELL || !lines->ended;
  return lines->again ? TUG_OK : tug_pdb_cell(lines, frame->cell, error);
}

/* PDB files go by many suffixes, such as .ent, .coor, .ref and .pdb1. The suffix of another format
 * wins, since a title may hold anything. */
static bool recognises(const tug_head *head) {
  const char *text = head->text;
  const tug_format *named = tug_format_named(head->input->path);
  return (!named || named == &tug_coor_format) &&
         (!strncmp(text, "ATOM  ", 6) || !strncmp(text, "HETATM", 6) ||
          !strncmp(text, "HEADER", 6) || strstr(text, "\nATOM  ") || strstr(text, "\nHETATM"));
}

TUG_TEXT_FRAME_READER(read_model);
const tug_format tug_pdb_format = {"PDB",         " pdb ",       recognises,       read_structure,
                                   &frame_reader, tug_pdb_print, TUG_WRITES_LABELS};
