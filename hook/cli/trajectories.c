/* mdtug convert, wrap, unwrap, join and recenter: their flags and defaults. */
#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/base/text.h"
#include "hook/cli/frame_flags.h"
#include "hook/cli/rewrite/rewrite.h"

// clang-format off
#define OUTPUT_FLAG \
  {"output", 'o', "FILE", "DCD, XTC, TRR, PDB, GRO or XYZ, by its suffix", true}
#define WRITING_FLAGS \
  {"write", 0, "EXPR", "the atoms to write (default all); a PSF and a PDB of them go beside", false}, \
  {"fit", 0, "EXPR", "turn and move each frame so that these atoms lie on the first's", false}, \
  {"reference", 0, "FILE", "fit to this structure instead", false}, \
  {"decimals", 0, "N", "of a nanometre, in XTC and GRO (default 3, or the input's)", false}, \
  TUG_INDEX_FLAG, TUG_FRAME_FLAGS
// clang-format on

static const tug_flag convert_flags[] = {
    {"structure", 's', "FILE", "names, masses and bonds, if the frames lack them", false},
    {"trajectory", 'f', "FILE...", "the frames, or a run's segments (default the structure's)",
     false},
    OUTPUT_FLAG,
    WRITING_FLAGS,
    {0}};

static const tug_flag flags[] = {
    TUG_STRUCTURE_FLAG,
    {"trajectory", 'f', "FILE...", "the frames, or a run's segments", true},
    OUTPUT_FLAG,
    {"select", 0, "EXPR", "the atoms that move (default all)", false},
    {"compound", 0, "WHAT", "atom (default), residue or fragment (join's default)", false},
    {"center", 0, "X,Y,Z", "wrap around this point (default 0,0,0)", false},
    {"center-select", 0, "EXPR", "wrap around these atoms' centre of mass", false},
    {"to-origin", 0, NULL, "after wrapping, move the centre to 0,0,0", false},
    {"in-box", 0, NULL, "move the centre to the middle of the box from 0 to a+b+c", false},
    {"cell", 0, "SHAPE", "wrap into a parallelepiped (default), brick or compact", false},
    {"scheme", 0, "NAME", "unwrap by lattice (default) or toroidal", false},
    WRITING_FLAGS,
    {"backend", 0, "NAME", "auto (default), cpu or cuda", false},
    {0},
};

/* Auto is the CPU, which keeps up with the writing of a file and needs no time to start. */
static const char *const backend_names[] = {"auto", "cpu", "cuda", NULL};
enum { BACKEND_CUDA = 2 };

static tug_status read_writing(const tug_arguments *arguments, tug_rewriting *request,
                               tug_error *error) {
  request->structure = tug_argument(arguments, "structure");
  request->index = tug_argument(arguments, "index");
  request->output = tug_argument(arguments, "output");
  request->write = tug_argument(arguments, "write");
  request->fit = tug_argument(arguments, "fit");
  request->reference = tug_argument(arguments, "reference");
  if (request->reference && !request->fit)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--reference needs --fit, which names the atoms");
  TUG_TRY(tug_argument_integer(arguments, "decimals", 1, &request->decimals, error));
  if (request->decimals > TUG_MOST_DECIMALS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--decimals is at most %d", TUG_MOST_DECIMALS);
  return tug_argument_frames(arguments, &request->frames, error);
}

static tug_status read_center(const tug_arguments *arguments, tug_rewriting *request,
                              tug_error *error) {
  const char *point = tug_argument(arguments, "center");
  request->center_select = tug_argument(arguments, "center-select");
  request->wrapping.to_origin = tug_argument(arguments, "to-origin") != NULL;
  request->in_box = tug_argument(arguments, "in-box") != NULL;
  if (request->in_box && request->wrapping.to_origin)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give either --to-origin or --in-box");
  request->wrapping.to_origin |= request->in_box && (point || request->center_select);
  if (point && request->center_select)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give either --center or --center-select");
  tug_status status = point ? tug_parse_vector(point, request->wrapping.center, error) : TUG_OK;
  if (status != TUG_OK)
    tug_error_prefix(error, "--center");
  return status;
}

static void note_unused(const tug_arguments *arguments, const char *const *names) {
  for (; *names; names++)
    if (tug_argument(arguments, *names))
      tug_note("--%s has no effect on %s", *names, arguments->command->name);
}

static tug_status run(const tug_arguments *arguments, tug_pbc_operation operation,
                      tug_error *error) {
  tug_rewriting request = {.moves = true,
                           .select = tug_argument(arguments, "select"),
                           .wrapping = {.operation = operation}};
  int compound = operation == TUG_PBC_JOIN ? TUG_BY_FRAGMENT : TUG_BY_ATOM;
  int shape = TUG_PBC_PARALLELEPIPED, scheme = TUG_PBC_LATTICE, backend = 0;
  TUG_TRY(tug_argument_choice(arguments, "compound", tug_compound_names, &compound, error));
  TUG_TRY(tug_argument_choice(arguments, "cell", tug_shape_names, &shape, error));
  TUG_TRY(tug_argument_choice(arguments, "scheme", tug_scheme_names, &scheme, error));
  TUG_TRY(tug_argument_choice(arguments, "backend", backend_names, &backend, error));
  TUG_TRY(read_writing(arguments, &request, error));
  TUG_TRY(read_center(arguments, &request, error));
  request.wrapping.compound = (tug_compound)compound;
  request.wrapping.shape = (tug_pbc_shape)shape;
  request.wrapping.scheme = (tug_pbc_scheme)scheme;
  request.space = backend == BACKEND_CUDA ? TUG_CUDA_DEVICE : TUG_HOST;

  if (operation != TUG_PBC_UNWRAP)
    note_unused(arguments, (const char *[]){"scheme", NULL});
  if (operation == TUG_PBC_UNWRAP || operation == TUG_PBC_JOIN) {
    note_unused(arguments,
                (const char *[]){"center", "center-select", "to-origin", "in-box", "cell", NULL});
    request.center_select = NULL;
    request.in_box = false;
  }
  if (operation == TUG_PBC_JOIN && compound == TUG_BY_ATOM)
    tug_note("joining single atoms moves nothing");
  if (operation == TUG_PBC_RECENTER && !request.center_select)
    tug_note("with no --center-select to follow, recenter is the same as wrap");
  return tug_rewrite(&request, error);
}

static tug_status convert(const tug_arguments *arguments, tug_error *error) {
  tug_rewriting request = {0};
  TUG_TRY(read_writing(arguments, &request, error));
  if (!request.structure && !request.frames.path_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--trajectory FILE is missing");
  if (!request.frames.path_count) {
    request.frames.paths = &request.structure;
    request.frames.path_count = 1;
  }
  return tug_rewrite(&request, error);
}

static tug_status wrap(const tug_arguments *arguments, tug_error *error) {
  return run(arguments, TUG_PBC_WRAP, error);
}

static tug_status unwrap(const tug_arguments *arguments, tug_error *error) {
  return run(arguments, TUG_PBC_UNWRAP, error);
}

static tug_status join(const tug_arguments *arguments, tug_error *error) {
  return run(arguments, TUG_PBC_JOIN, error);
}

static tug_status recenter(const tug_arguments *arguments, tug_error *error) {
  return run(arguments, TUG_PBC_RECENTER, error);
}

const tug_command tug_convert_command = {
    "convert", "Join, cut, strip or fit trajectories, and write them in any format", NULL,
    convert_flags, convert};
const tug_command tug_wrap_command = {
    "wrap", "Bring atoms or whole molecules into the cell around a centre", NULL, flags, wrap};
const tug_command tug_unwrap_command = {
    "unwrap", "Undo the jumps across the boundary between frames", NULL, flags, unwrap};
const tug_command tug_join_command = {"join", "Make molecules whole along their bonds", NULL, flags,
                                      join};
const tug_command tug_recenter_command = {
    "recenter", "Wrap around a selection that is followed without jumps", NULL, flags, recenter};
