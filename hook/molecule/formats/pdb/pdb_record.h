/* One line of a PDB file. */
#ifndef TUG_MOLECULE_FORMATS_PDB_PDB_RECORD_H
#define TUG_MOLECULE_FORMATS_PDB_PDB_RECORD_H

#include "hook/molecule/formats/lines.h"

typedef enum tug_pdb_record {
  TUG_PDB_OTHER,
  TUG_PDB_ATOM,
  TUG_PDB_CELL,
  TUG_PDB_BONDS,
  TUG_PDB_BREAK /* MODEL, ENDMDL, END or the end of the file: ends a model that has atoms */
} tug_pdb_record;

/* Moves to the next line. */
tug_status tug_pdb_next(tug_lines *lines, tug_pdb_record *record, tug_error *error);

/* What it takes to count residues on past 9999. Starts as zeros. */
typedef struct tug_pdb_residues {
  char field[TUG_LABEL_SIZE];
  tug_atom first; /* of the current residue */
} tug_pdb_residues;

tug_status tug_pdb_atom(const tug_lines *lines, tug_pdb_residues *residues, tug_atom *atom,
                        tug_error *error);
/* Adds the occupancy and beta. False if either is no number, and then it is 0. */
bool tug_pdb_flags(const tug_lines *lines, tug_atom *atom);
tug_status tug_pdb_position(const tug_lines *lines, double position[3], tug_error *error);
tug_status tug_pdb_cell(const tug_lines *lines, double cell[9], tug_error *error);

/* A serial's text as a key, whatever base it counts in; 0 if the five columns are blank. */
uint64_t tug_pdb_serial(const tug_lines *lines, size_t column);

#endif
