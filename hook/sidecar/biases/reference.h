/* A file of all atoms, in order, that gives a preset its reference positions. */
#ifndef TUG_BIASES_REFERENCE_H
#define TUG_BIASES_REFERENCE_H

#include "hook/molecule/formats/formats.h"
#include "hook/sidecar/biases/driver/driver.h"

/* What a preset keeps of it: the positions of its own atoms, and of any that make them whole. */
typedef struct tug_reference {
  double cell[9], positions[];
} tug_reference;

typedef tug_status tug_reference_use(tug_driver *bias, const tug_structure *file,
                                     const tug_run *run, tug_error *error);

/* Reads and checks the file, and lends it to `use`. */
static inline tug_status tug_reference_read(const char *path, tug_reference_use *use,
                                            tug_driver *bias, const tug_run *run,
                                            tug_error *error) {
  tug_structure *file = NULL;
  TUG_TRY(tug_structure_read(path, &file, error));
  tug_status status =
      !file->positions ? TUG_FAIL(error, TUG_ERROR_INPUT, "%s has no coordinates; give a PDB", path)
      : file->atom_count != run->structure->atom_count
          ? TUG_FAIL(error, TUG_ERROR_INPUT, "%s has %d atoms, but the system has %d", path,
                     file->atom_count, run->structure->atom_count)
          : use(bias, file, run, error);
  tug_structure_destroy(file);
  return status;
}

#endif
