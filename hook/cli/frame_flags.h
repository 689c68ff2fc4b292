/* The flags by which commands are given a structure and a choice of frames. */
#ifndef TUG_CLI_FRAME_FLAGS_H
#define TUG_CLI_FRAME_FLAGS_H

#include "hook/cli/command.h"
#include "hook/molecule/formats/sequence.h"

// clang-format off
#define TUG_STRUCTURE_FLAG \
  {"structure", 's', "FILE", "PSF, PDB, GRO, TPR, prmtop, mmCIF, XYZ, or LAMMPS data", true}
#define TUG_INDEX_FLAG \
  {"index", 'n', "FILE", "a GROMACS index file, for 'group NAME' in selections", false}
#define TUG_FRAME_FLAGS \
  {"first", 0, "N", "the first frame to take, from 0", false}, \
  {"last", 0, "N", "the last frame to take", false}, \
  {"begin", 'b', "TIME", "the first time to take, in ps, or as in 2.5ns", false}, \
  {"end", 'e', "TIME", "the last time to take", false}, \
  {"every", 0, "N", "take every Nth of those frames", false}, \
  {"dt", 0, "TIME", "the length of a step, where the file's is missing or wrong", false}
// clang-format on

/* From TUG_FRAME_FLAGS and the command's files. */
tug_status tug_argument_frames(const tug_arguments *arguments, tug_frame_choice *choice,
                               tug_error *error);

#endif
