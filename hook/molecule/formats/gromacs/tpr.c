#include "hook/molecule/formats/gromacs/tpr.h"

#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/gromacs/xdr_frames.h"
#include "hook/molecule/model/array.h"
#include "hook/molecule/model/elements.h"

/* GROMACS 4.0 wrote version 58. A generation changes only if the topology's layout does, so files
 * of a later version and a known generation can be read. */
enum { OLDEST_VERSION = 58, NEWEST_GENERATION = 29, GROUP_KINDS = 10 };

/* A molecule's bonds are repeated for each copy, which must not outgrow the file without bound.
 * Elastic networks have about 10 for each bead. */
enum { MOST_BONDS_PER_ATOM = 64 };

typedef struct molecule_type {
  tug_structure *atoms;
  int32_t residue_count;
} molecule_type;

typedef struct tpr_reader {
  tug_tpr file;
  tug_word writer; /* its version, such as "2026.3" */
  int generation;
  int32_t atom_count;
  tug_word *symbols;
  int64_t symbol_count;
  molecule_type *types;
  int64_t type_count;
} tpr_reader;

static tug_word read_text(tug_tpr *file) {
  bool xdr = file->char_bytes == 4;
  tug_cursor_skip(&file->cursor, xdr, 4);
  int64_t length = tug_cursor_count(&file->cursor, xdr ? 4 : 8, 1);
  const uint8_t *text = tug_cursor_skip(&file->cursor, xdr ? (length + 3) / 4 * 4 : length, 1);
  tug_word word = {""};
  if (text)
    memcpy(word.text, text, length < TUG_LABEL_SIZE ? (size_t)length : TUG_LABEL_SIZE - 1);
  return word;
}

static void read_symbol(tpr_reader *reader, char label[TUG_LABEL_SIZE]) {
  int32_t number = tug_tpr_integer(&reader->file);
  reader->file.cursor.failed |= number < 0 || number >= reader->symbol_count;
  if (!reader->file.cursor.failed)
    memcpy(label, reader->symbols[number].text, TUG_LABEL_SIZE);
}

static tug_status read_header(tpr_reader *reader, double cell[9], tug_error *error) {
  tug_tpr *file = &reader->file;
  tug_word banner = read_text(file);
  file->real_bytes = tug_tpr_integer(file);
  int version = file->version = tug_tpr_integer(file);
  if (strncmp(banner.text, "VERSION ", 8) != 0 || (file->real_bytes != 4 && file->real_bytes != 8))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "not a TPR file");
  reader->writer = tug_word_of(banner.text + 8, "?");
  if (version < OLDEST_VERSION)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it is from GROMACS %s, and mdtug reads from 4.0 on",
                    reader->writer.text);
  if (version >= 77 && version <= 79)
    read_text(file);
  reader->generation = tug_tpr_integer(file);
  if (version >= 81)
    read_text(file);
  reader->atom_count = (int32_t)tug_cursor_count(&file->cursor, 4, 3 * (int64_t)file->real_bytes);
  int32_t thermostats = tug_tpr_integer(file);
  /* An old step and time, the state of lambda, lambda, and whether there are run parameters. */
  tug_cursor_skip(&file->cursor, 1,
                  (version < 62 ? 4 + file->real_bytes : 0) + (version >= 79 ? 4 : 0) +
                      file->real_bytes + 4);
  bool has_topology = tug_tpr_integer(file), has_positions = tug_tpr_integer(file);
  tug_cursor_skip(&file->cursor, 2, 4);
  bool has_cell = tug_tpr_integer(file);
  if (!file->cursor.failed && !(has_topology && has_positions))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the file lacks its topology or its positions");
  if (version >= 119 && reader->generation >= 27) {
    tug_cursor_skip(&file->cursor, 1, 8);
    file->char_bytes = 1;
    file->short_bytes = 2;
  }
  const uint8_t *matrices = tug_cursor_skip(&file->cursor, has_cell ? 27 : 0, file->real_bytes);
  tug_cursor_skip(&file->cursor, thermostats, (int64_t)file->real_bytes * (version < 69 ? 2 : 1));
  return matrices && has_cell ? tug_xdr_cell(matrices, file->real_bytes, cell, error) : TUG_OK;
}

/* Until the residues are read, an atom's resid is its residue's place in the molecule. */
static tug_status read_atoms(tpr_reader *reader, int64_t count, tug_builder *builder,
                             tug_error *error) {
  tug_tpr *file = &reader->file;
  for (int64_t i = 0; i < count && !file->cursor.failed; i++) {
    tug_atom atom = {.mass = tug_cursor_real(&file->cursor, file->real_bytes)};
    atom.charge = tug_cursor_real(&file->cursor, file->real_bytes);
    file->cursor.failed |= !(atom.mass >= 0 && atom.mass < 1e30 && fabs(atom.charge) < 1e30);
    tug_cursor_skip(&file->cursor, 1, 2 * (file->real_bytes + file->short_bytes) + 4);
    atom.resid = tug_tpr_integer(file);
    tug_element_set(&atom, tug_element_numbered(tug_tpr_integer(file)));
    TUG_TRY(tug_builder_add_atom(builder, &atom, NULL, error));
  }
  tug_structure *molecule = builder->structure;
  for (int32_t i = 0; i < molecule->atom_count; i++)
    read_symbol(reader, molecule->atoms[i].name);
  for (int32_t i = 0; i < molecule->atom_count; i++)
    read_symbol(reader, molecule->atoms[i].type);
  tug_cursor_skip(&file->cursor, count, 4);
  return TUG_OK;
}

static void label_residues(tpr_reader *reader, molecule_type *type) {
  tug_tpr *file = &reader->file;
  int64_t width = file->version >= 63 ? 8 + file->char_bytes : 4;
  const uint8_t *residues = tug_cursor_skip(&file->cursor, type->residue_count, width);
  const uint8_t *after = file->cursor.at;
  for (int32_t i = 0; i < type->atoms->atom_count && !file->cursor.failed; i++) {
    tug_atom *atom = &type->atoms->atoms[i];
    file->cursor.failed = atom->resid < 0 || atom->resid >= type->residue_count;
    if (file->cursor.failed)
      break;
    file->cursor.at = residues + width * atom->resid;
    read_symbol(reader, atom->resname);
    atom->resid = width > 4 ? tug_tpr_integer(file) : atom->resid + 1;
    int code = width > 4 ? (uint8_t)tug_cursor_integer(&file->cursor, file->char_bytes) : 0;
    atom->insertion = (char)(isalpha(code) ? code : 0);
  }
  file->cursor.at = after;
}

static tug_status read_molecule_type(tpr_reader *reader, molecule_type *type, tug_error *error) {
  tug_tpr *file = &reader->file;
  tug_builder builder = {0};
  TUG_TRY(tug_structure_create(0, &type->atoms, error));
  builder.structure = type->atoms;
  tug_word name = {""};
  read_symbol(reader, name.text);
  const char *chain = strstr(name.text, "_chain_"); /* as pdb2gmx names it */
  int64_t count = tug_cursor_count(&file->cursor, 4, 32);
  type->residue_count = (int32_t)tug_cursor_count(&file->cursor, 4, 4);
  TUG_TRY(read_atoms(reader, count, &builder, error));
  label_residues(reader, type);
  for (int32_t i = 0; chain && i < type->atoms->atom_count; i++)
    type->atoms->atoms[i].chain[0] = chain[strlen("_chain_")];
  TUG_TRY(tug_tpr_read_interactions(file, &builder, error));
  tug_structure_sort_bonds(type->atoms);
  file->cursor.failed |= type->atoms->bond_count > MOST_BONDS_PER_ATOM * count;
  /* The charge groups, and the exclusions. */
  tug_cursor_skip(&file->cursor, tug_cursor_count(&file->cursor, 4, 4) + 1, 4);
  int64_t lists = tug_cursor_count(&file->cursor, 4, 4);
  tug_cursor_skip(&file->cursor, lists + 1 + tug_cursor_count(&file->cursor, 4, 4), 4);
  return TUG_OK;
}

/* The file numbers residues within each molecule, so every water is 1. GROMACS shows molecules of
 * one residue numbered on from the highest number in any larger one. */
static int64_t highest_resid(const molecule_type *type, int64_t highest) {
  for (int32_t i = 0; type->residue_count > 1 && i < type->atoms->atom_count; i++)
    highest = type->atoms->atoms[i].resid > highest ? type->atoms->atoms[i].resid : highest;
  return highest;
}

/* `resid` is NULL to keep the molecule's own numbers. */
static tug_status add_molecule(const tug_structure *molecule, int64_t *resid, tug_builder *builder,
                               tug_error *error) {
  int32_t first = builder->structure->atom_count, number = resid ? (int32_t)++ * resid : 0;
  for (int32_t i = 0; i < molecule->atom_count; i++) {
    tug_atom atom = molecule->atoms[i];
    atom.resid = resid ? number : atom.resid;
    TUG_TRY(tug_builder_add_atom(builder, &atom, (double[3]){0}, error));
  }
  for (const int32_t *bond = molecule->bonds; bond < molecule->bonds + 2 * molecule->bond_count;
       bond += 2)
    TUG_TRY(tug_builder_add_bond(builder, first + bond[0], first + bond[1], error));
  return TUG_OK;
}

static tug_status read_blocks(tpr_reader *reader, int64_t resid, tug_builder *builder,
                              tug_error *error) {
  tug_tpr *file = &reader->file;
  int64_t blocks = tug_cursor_count(&file->cursor, 4, 20);
  for (int64_t block = 0; block < blocks; block++) {
    int64_t number = tug_tpr_integer(file), copies = tug_tpr_integer(file);
    tug_tpr_integer(file);
    for (int state = 0; state < 2; state++) /* the positions that restraints hold to */
      tug_tpr_skip_list(file, 3 * (int64_t)file->real_bytes);
    if (file->cursor.failed || number < 0 || number >= reader->type_count)
      break;
    const molecule_type *type = &reader->types[number];
    int64_t size = type->atoms->atom_count;
    if (copies * size > reader->atom_count - builder->structure->atom_count)
      break;
    bool renumbers = type->residue_count == 1 && (blocks > 1 || copies > 1);
    for (int64_t copy = 0; size && copy < copies; copy++)
      TUG_TRY(add_molecule(type->atoms, renumbers ? &resid : NULL, builder, error));
  }
  file->cursor.failed |= tug_tpr_integer(file) != reader->atom_count ||
                         builder->structure->atom_count != reader->atom_count;
  return TUG_OK;
}

/* Interactions between molecules are restraints, as in a binding free energy, and are no bonds. */
static tug_status skip_to_positions(tug_tpr *file, tug_error *error) {
  tug_cursor *cursor = &file->cursor;
  if (file->version >= 103 && tug_cursor_integer(cursor, file->char_bytes))
    TUG_TRY(tug_tpr_read_interactions(file, NULL, error));
  if (file->version < 128) /* the atom types, once with radii for implicit solvent */
    tug_tpr_skip_list(file, 4 + (int64_t)file->real_bytes * (file->version >= 113  ? 0
                                                             : file->version >= 60 ? 5
                                                                                   : 3));
  if (file->version >= 65) { /* CMAP's grids */
    int64_t grids = tug_tpr_integer(file), edge = tug_tpr_integer(file);
    cursor->failed |= grids && (edge < 0 || edge > 1 << 16);
    tug_cursor_skip(cursor, grids,
                    grids && !cursor->failed ? 4 * edge * edge * file->real_bytes : 0);
  }
  for (int i = 0; i <= GROUP_KINDS; i++) /* the groups of each kind, and then their names */
    tug_tpr_skip_list(file, 4);
  for (int i = 0; i < GROUP_KINDS; i++)
    tug_tpr_skip_list(file, file->char_bytes);
  if (file->version >= 120) /* atoms that exclude each other */
    tug_cursor_skip(cursor, tug_cursor_integer(cursor, 8), 4);
  return TUG_OK;
}

static tug_status read_body(tpr_reader *reader, tug_builder *builder, tug_error *error) {
  tug_tpr *file = &reader->file;
  reader->symbol_count = tug_cursor_count(&file->cursor, 4, 8);
  reader->symbols = calloc((size_t)reader->symbol_count + 1, sizeof *reader->symbols);
  if (!reader->symbols)
    return TUG_NO_MEMORY(error);
  for (int64_t i = 0; i < reader->symbol_count; i++)
    reader->symbols[i] = read_text(file);
  tug_tpr_integer(file); /* the system's name */
  tug_tpr_skip_parameters(file);
  int64_t types = tug_cursor_count(&file->cursor, 4, 256);
  reader->types = calloc((size_t)types + 1, sizeof *reader->types);
  if (!reader->types)
    return TUG_NO_MEMORY(error);
  int64_t resid = 0;
  for (int64_t t = 0; t < types; t++) {
    reader->type_count = t + 1;
    TUG_TRY(read_molecule_type(reader, &reader->types[t], error));
    resid = highest_resid(&reader->types[t], resid);
  }
  TUG_TRY(read_blocks(reader, resid, builder, error));
  TUG_TRY(skip_to_positions(file, error));
  tug_structure *structure = builder->structure;
  structure->has = TUG_HAS_NAMES | TUG_HAS_CHARGES | TUG_HAS_BONDS;
  for (size_t i = 0; i < 3 * (size_t)structure->atom_count; i++) {
    structure->positions[i] =
        TUG_ANGSTROM_PER_NM * tug_cursor_real(&file->cursor, file->real_bytes);
    file->cursor.failed |= !(fabs(structure->positions[i]) < 1e30);
    structure->has |= structure->atoms[i / 3].mass > 0 ? TUG_HAS_MASSES : 0;
  }
  return TUG_OK;
}

static tug_status parse(tpr_reader *reader, tug_builder *builder, tug_error *error) {
  TUG_TRY(read_header(reader, builder->structure->cell, error));
  TUG_TRY(read_body(reader, builder, error));
  if (reader->file.cursor.failed && reader->generation > NEWEST_GENERATION)
    return TUG_FAIL(
        error, TUG_ERROR_INPUT,
        "it is from GROMACS %s, whose layout is newer than this mdtug: update mdtug, or "
        "make the TPR with the grompp of GROMACS 2026 or before",
        reader->writer.text);
  return reader->file.cursor.failed
             ? TUG_FAIL(error, TUG_ERROR_INPUT,
                        "the TPR is truncated or damaged, or is from a beta of GROMACS 2020")
             : TUG_OK;
}

static tug_status read_structure(const tug_input *input, tug_builder *builder, tug_error *error) {
  uint8_t *data;
  tpr_reader reader = {.file = {.char_bytes = 4, .short_bytes = 4}};
  tug_status status = tug_input_load(input, 0, input->bytes, 0, &data, error);
  if (status == TUG_OK) {
    reader.file.cursor = (tug_cursor){data, data + input->bytes, false};
    status = parse(&reader, builder, error);
  }
  for (int64_t i = 0; i < reader.type_count; i++)
    tug_structure_destroy(reader.types[i].atoms);
  free(reader.types);
  free(reader.symbols);
  free(data);
  return status;
}

static bool recognises(const tug_head *head) {
  return head->text[0] == 0 && memcmp(head->text + 8, "VERSION ", 8) == 0;
}

const tug_format tug_tpr_format = {"TPR", " tpr ", recognises, read_structure,
                                   .reader = &tug_lone_frame_reader};
