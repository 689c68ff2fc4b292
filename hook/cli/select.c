/* mdtug select: prints the indices that a selection gives. */
#include "hook/molecule/select/select.h"
#include "hook/base/error.h"
#include "hook/cli/frame_flags.h"
#include "hook/molecule/formats/coordinates.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/gromacs/index.h"

#include <stdio.h>
#include <stdlib.h>

static tug_status print_selection(const tug_arguments *arguments, tug_structure *structure,
                                  tug_error *error) {
  const char *coordinates = tug_argument(arguments, "trajectory");
  int64_t frame = 0;
  TUG_TRY(tug_argument_integer(arguments, "frame", 0, &frame, error));
  if (coordinates)
    TUG_TRY(tug_structure_load_frame(structure, coordinates, frame, error));
  else if (frame > 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--frame needs a trajectory: give it with -f");
  if (tug_argument(arguments, "index"))
    TUG_TRY(tug_structure_read_index(structure, tug_argument(arguments, "index"), error));
  int32_t *ids, count;
  TUG_TRY(tug_select(arguments->operand, structure, NULL, NULL, &ids, &count, error));
  for (int32_t i = 0; i < count; i++)
    printf("%d\n", ids[i]);
  free(ids);
  return TUG_OK;
}

static tug_status run(const tug_arguments *arguments, tug_error *error) {
  tug_structure *structure;
  TUG_TRY(tug_structure_read(tug_argument(arguments, "structure"), &structure, error));
  tug_status status = print_selection(arguments, structure, error);
  tug_structure_destroy(structure);
  return status;
}

static const tug_flag flags[] = {
    TUG_STRUCTURE_FLAG,
    TUG_INDEX_FLAG,
    {"trajectory", 'f', "FILE", "coordinates, in place of the structure's", false},
    {"frame", 0, "N", "the frame to use, from 0 (default 0)", false},
    {0},
};

const tug_command tug_select_command = {
    "select", "Print the zero-based indices of the atoms that a VMD selection gives.", "SELECTION",
    flags, run};
