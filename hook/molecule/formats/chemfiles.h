/* The part of chemfiles 0.10's C interface that mdtug uses. The library is opened on first use, so
 * one build serves machines with it and without. */
#ifndef TUG_MOLECULE_FORMATS_CHEMFILES_H
#define TUG_MOLECULE_FORMATS_CHEMFILES_H

#include <mdtug/base.h>

#include <stdbool.h>

/* X(result, name without chfl_, parameters). A result of int is 0 on success. */
#define TUG_CHEMFILES_FUNCTIONS(X)                                                                 \
  X(const char *, last_error, (void))                                                              \
  X(int, set_warning_callback, (void (*)(const char *)))                                           \
  X(void, free, (const void *))                                                                    \
  X(void *, trajectory_with_format, (const char *, char, const char *))                            \
  X(int, trajectory_read_step, (void *, uint64_t, void *))                                         \
  X(void, trajectory_close, (const void *))                                                        \
  X(void *, frame, (void))                                                                         \
  X(int, frame_positions, (void *, double(**)[3], uint64_t *))                                     \
  X(void *, cell_from_frame, (void *))                                                             \
  X(int, cell_matrix, (const void *, double(*)[3]))                                                \
  X(const void *, topology_from_frame, (const void *))                                             \
  X(int, topology_bonds_count, (const void *, uint64_t *))                                         \
  X(int, topology_bonds, (const void *, uint64_t(*)[2], uint64_t))                                 \
  X(void *, atom_from_frame, (void *, uint64_t))                                                   \
  X(int, atom_name, (const void *, char *, uint64_t))                                              \
  X(int, atom_type, (const void *, char *, uint64_t))                                              \
  X(int, atom_mass, (const void *, double *))                                                      \
  X(int, atom_charge, (const void *, double *))                                                    \
  X(void *, atom_get_property, (const void *, const char *))                                       \
  X(int, property_get_string, (const void *, char *, uint64_t))                                    \
  X(const void *, residue_for_atom, (const void *, uint64_t))                                      \
  X(int, residue_contains, (const void *, uint64_t, bool *))                                       \
  X(int, residue_id, (const void *, int64_t *))                                                    \
  X(int, residue_name, (const void *, char *, uint64_t))

typedef struct tug_chemfiles {
#define TUG_MEMBER(result, name, parameters) __typeof__(result parameters) *(name);
  TUG_CHEMFILES_FUNCTIONS(TUG_MEMBER)
#undef TUG_MEMBER
} tug_chemfiles;

/* An open file, and the frame last read. */
typedef struct tug_chemfile {
  const tug_chemfiles *api;
  void *trajectory, *frame;
  double (*positions)[3];
  uint64_t atom_count;
} tug_chemfile;

/* `file` starts as zeros, and tug_chemfile_close takes it even if this fails. */
tug_status tug_chemfile_open(tug_chemfile *file, const char *path, const char *format,
                             tug_error *error);
tug_status tug_chemfile_read(tug_chemfile *file, int64_t frame, double cell[9], tug_error *error);
void tug_chemfile_close(tug_chemfile *file);

#endif
