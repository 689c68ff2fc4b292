/* For the oracle tests: `dump structure FILE` prints what was read as text, with derived masses and
 * bonds, and `dump given FILE` without them; `dump frames FILE OUT.dcd` copies a trajectory and
 * prints its steps. */
#include "hook/base/error.h"
#include "hook/molecule/formats/charmm/dcd_writer.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/trajectory.h"
#include "hook/molecule/model/structure.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tug_status print_structure(tug_structure *structure, bool derives, tug_error *error) {
  if (derives)
    TUG_TRY(tug_structure_need_masses(structure, error));
  if (derives && structure->positions)
    TUG_TRY(tug_structure_need_bonds(structure, NULL, NULL, error));
  for (int32_t i = 0; i < structure->atom_count; i++) {
    const tug_atom *atom = &structure->atoms[i];
    printf("atom\t%s\t%s\t%s\t%s\t%d\t%.9g\t%.9g\t%d\t%d\t%g\t%g", atom->name, atom->type,
           atom->resname, atom->segname, atom->resid, atom->mass, atom->charge,
           structure->residue[i], structure->fragment[i], atom->occupancy, atom->beta);
    for (size_t c = 0; c < 3 && structure->positions; c++)
      printf("\t%.9g", structure->positions[3 * (size_t)i + c]);
    putchar('\n');
  }
  for (int64_t i = 0; i < structure->bond_count; i++)
    printf("bond\t%d\t%d\n", structure->bonds[2 * i], structure->bonds[2 * i + 1]);
  for (int i = 0; i < 9; i++)
    printf("%s\t%.9g%s", i ? "" : "cell", structure->cell[i], i == 8 ? "\n" : "");
  return TUG_OK;
}

static tug_status copy_frames(tug_trajectory *trajectory, int64_t count, float *xyz,
                              tug_dcd_writer *writer, tug_error *error) {
  for (int64_t frame = 0; frame < count; frame++) {
    double cell[9];
    TUG_TRY(tug_trajectory_read(trajectory, frame, xyz, cell, error));
    TUG_TRY(tug_dcd_write(writer, xyz, cell, error));
  }
  return tug_dcd_finish(writer, error);
}

static tug_status copy_trajectory(const char *from, const char *to, tug_error *error) {
  tug_trajectory *trajectory;
  tug_trajectory_info info;
  TUG_TRY(tug_trajectory_open(from, &trajectory, &info, error));
  printf("%" PRId64 " %" PRId64 " %.9g\n", info.first_step, info.stride, info.dt);
  tug_dcd_writer *writer = NULL;
  float *xyz = calloc((size_t)info.atom_count, sizeof(float[3]));
  tug_status status =
      xyz ? tug_dcd_create(to, TUG_DCD_WHOLE, &info, &writer, error) : TUG_NO_MEMORY(error);
  if (status == TUG_OK)
    status = copy_frames(trajectory, info.frame_count, xyz, writer, error);
  free(xyz);
  tug_dcd_destroy(writer);
  tug_trajectory_close(trajectory);
  return status;
}

int main(int argc, char **argv) {
  tug_error error = {"usage: dump structure|given FILE | dump frames FILE OUT.dcd"};
  tug_status status = TUG_ERROR_INPUT;
  tug_structure *structure = NULL;
  if (argc == 4 && strcmp(argv[1], "frames") == 0)
    status = copy_trajectory(argv[2], argv[3], &error);
  else if (argc == 3)
    status = tug_structure_read(argv[2], &structure, &error);
  if (status == TUG_OK && structure)
    status = print_structure(structure, strcmp(argv[1], "given") != 0, &error);
  tug_structure_destroy(structure);
  if (status != TUG_OK)
    fprintf(stderr, "%s\n", error.message);
  return (int)status;
}
