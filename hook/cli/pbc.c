/* mdtug wrap, unwrap, join and recenter: their flags and defaults. */
#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/base/text.h"
#include "hook/cli/command.h"
#include "hook/cli/rewrite.h"

#include <omp.h>

static const tug_flag flags[] = {
    {"structure", 's', "FILE", "PSF, PDB, GRO or TPR", true},
    {"trajectory", 'f', "FILE", "DCD, XTC, TRR, PDB or GRO", true},
    {"output", 'o', "FILE", "the DCD or XYZ to write", true},
    {"select", 0, "EXPR", "the atoms that move (default all)", false},
    {"compound", 0, "WHAT", "atom (default), residue or fragment (join's default)", false},
    {"center", 0, "X,Y,Z", "wrap around this point (default 0,0,0)", false},
    {"center-select", 0, "EXPR", "wrap around these atoms' centre of mass", false},
    {"to-origin", 0, NULL, "after wrapping, move the centre to 0,0,0", false},
    {"cell", 0, "SHAPE", "wrap into a parallelepiped (default), brick or compact", false},
    {"scheme", 0, "NAME", "unwrap by lattice (default) or toroidal", false},
    {"first", 0, "N", "the first frame to write, from 0", false},
    {"last", 0, "N", "the last frame to write", false},
    {"backend", 0, "NAME", "auto (default), cpu or cuda", false},
    {0},
};

/* Auto is the CPU, which keeps up with the writing of a file and needs no time to start. */
static const char *const backend_names[] = {"auto", "cpu", "cuda", NULL};
enum { BACKEND_CUDA = 2 };

/* Reading and writing take a core each. Four more compute faster than those two can supply
 * frames. */
static int computing_threads(void) {
  int spare = omp_get_max_threads() - 2;
  return spare < 1 ? 1 : spare > 4 ? 4 : spare;
}

static tug_status read_center(const tug_arguments *arguments, tug_rewriting *request,
                              tug_error *error) {
  const char *point = tug_argument(arguments, "center");
  request->center_select = tug_argument(arguments, "center-select");
  request->wrapping.to_origin = tug_argument(arguments, "to-origin") != NULL;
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
  tug_rewriting request = {.structure = tug_argument(arguments, "structure"),
                           .trajectory = tug_argument(arguments, "trajectory"),
                           .output = tug_argument(arguments, "output"),
                           .select = tug_argument(arguments, "select"),
                           .last = -1,
                           .wrapping = {.operation = operation, .threads = computing_threads()}};
  int compound = operation == TUG_PBC_JOIN ? TUG_BY_FRAGMENT : TUG_BY_ATOM;
  int shape = TUG_PBC_PARALLELEPIPED, scheme = TUG_PBC_LATTICE, backend = 0;
  TUG_TRY(tug_argument_choice(arguments, "compound", tug_compound_names, &compound, error));
  TUG_TRY(tug_argument_choice(arguments, "cell", tug_shape_names, &shape, error));
  TUG_TRY(tug_argument_choice(arguments, "scheme", tug_scheme_names, &scheme, error));
  TUG_TRY(tug_argument_choice(arguments, "backend", backend_names, &backend, error));
  TUG_TRY(tug_argument_integer(arguments, "first", 0, &request.first, error));
  TUG_TRY(tug_argument_integer(arguments, "last", request.first, &request.last, error));
  TUG_TRY(read_center(arguments, &request, error));
  request.wrapping.compound = (tug_compound)compound;
  request.wrapping.shape = (tug_pbc_shape)shape;
  request.wrapping.scheme = (tug_pbc_scheme)scheme;
  request.space = backend == BACKEND_CUDA ? TUG_CUDA_DEVICE : TUG_HOST;

  if (operation != TUG_PBC_UNWRAP)
    note_unused(arguments, (const char *[]){"scheme", NULL});
  if (operation == TUG_PBC_UNWRAP || operation == TUG_PBC_JOIN) {
    note_unused(arguments, (const char *[]){"center", "center-select", "to-origin", "cell", NULL});
    request.center_select = NULL;
  }
  if (operation == TUG_PBC_JOIN && compound == TUG_BY_ATOM)
    tug_note("joining single atoms moves nothing");
  if (operation == TUG_PBC_RECENTER && !request.center_select)
    tug_note("with no --center-select to follow, recenter is the same as wrap");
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

const tug_command tug_wrap_command = {
    "wrap", "Bring atoms or whole molecules into the cell around a centre", NULL, flags, wrap};
const tug_command tug_unwrap_command = {
    "unwrap", "Undo the jumps across the boundary between frames", NULL, flags, unwrap};
const tug_command tug_join_command = {"join", "Make molecules whole along their bonds", NULL, flags,
                                      join};
const tug_command tug_recenter_command = {
    "recenter", "Wrap around a selection that is followed without jumps", NULL, flags, recenter};
