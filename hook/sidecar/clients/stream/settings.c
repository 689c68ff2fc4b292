#include "hook/sidecar/clients/stream/settings.h"

#include "hook/base/text.h"
#include "hook/molecule/model/wrapping.h"
#include "hook/molecule/select/select.h"
#include "hook/sidecar/clients/address.h"

#define IN(section, member) .offset = offsetof(tug_##section##_settings, member)
static const tug_key wrap_keys[] = {
    {"compound", TUG_KEY_CHOICE, IN(wrap, compound), .choices = tug_compound_names,
     .help = "what is kept whole"},
    {"center", TUG_KEY_TEXT, IN(wrap, center), .fallback = "0, 0, 0",
     .help = "of the cell: a point in A, such as [0, 0, 10], or a selection"},
    {"cell", TUG_KEY_CHOICE, IN(wrap, cell), .choices = tug_shape_names,
     .help = "the shape that is filled"},
    {"to_origin", TUG_KEY_SWITCH, IN(wrap, to_origin), .help = "move the centre to the origin"},
    {0}};

static const tug_key publish_keys[] = {
    {"port", TUG_KEY_INTEGER, IN(publish, port), .fallback = "8890",
     .help = "0 takes any free port"},
    {"host", TUG_KEY_TEXT, IN(publish, host), .fallback = "127.0.0.1",
     .help = "the address to listen on"},
    {"wait", TUG_KEY_SWITCH, IN(publish, wait),
     .help = "hold the run until there is a subscriber, and drop no frame"},
    {0}};

static const tug_key send_keys[] = {{"energies", TUG_KEY_SWITCH, IN(send, energies),
                                     .fallback = "true", .help = "those that the engine reports"},
                                    {"velocities", TUG_KEY_SWITCH, IN(send, velocities),
                                     .fallback = "true", .help = "of the selected atoms"},
                                    {"forces", TUG_KEY_SWITCH, IN(send, forces), .fallback = "true",
                                     .help = "on the selected atoms"},
                                    {0}};

const tug_key tug_stream_keys[] = {
    {"select", TUG_KEY_TEXT, IN(stream, select), .fallback = "all",
     .help = "the atoms of each frame"},
    {"every", TUG_KEY_INTEGER, IN(stream, every), .least = 1,
     .help = "steps between frames: by default 100, or every frame of a replay", .example = "100"},
    {"wrap", TUG_KEY_SECTION, IN(stream, wrap), .keys = wrap_keys,
     .help = "leave it out for the engine's own coordinates"},
    {"fit", TUG_KEY_TEXT, IN(stream, fit),
     .help =
         "after wrapping, each frame is turned and moved so that these atoms lie on the first's",
     .example = "backbone"},
    {"reference", TUG_KEY_INPUT, IN(stream, reference), .help = "to fit to instead",
     .example = "crystal.pdb"},
    {"dcd", TUG_KEY_OUTPUT, IN(stream, dcd),
     .help = "a trajectory; at least one, or imd or publish, is needed", .example = "wrapped.dcd"},
    {"xtc", TUG_KEY_OUTPUT, IN(stream, xtc), .help = "a trajectory, rounded to 0.01 A",
     .example = "wrapped.xtc"},
    {"trr", TUG_KEY_OUTPUT, IN(stream, trr),
     .help = "a trajectory, with velocities and forces as 'send' says", .example = "wrapped.trr"},
    {"gro", TUG_KEY_OUTPUT, IN(stream, gro), .help = "a trajectory, as text",
     .example = "wrapped.gro"},
    {"models", TUG_KEY_OUTPUT, IN(stream, models), .help = "a PDB with a model for each frame",
     .example = "models.pdb"},
    {"xyz", TUG_KEY_OUTPUT, IN(stream, xyz),
     .help = "extended XYZ, which also takes a selection that changes", .example = "wrapped.xyz"},
    {"psf", TUG_KEY_OUTPUT, IN(stream, psf),
     .help = "the selected atoms; by default it is named after the trajectory",
     .example = "wrapped.psf"},
    {"pdb", TUG_KEY_OUTPUT, IN(stream, pdb), .help = "the selected atoms at the first frame",
     .example = "wrapped.pdb"},
    {"imd", TUG_KEY_SECTION, IN(stream, imd), .keys = tug_imd_keys,
     .help = "serves VMD or MDAnalysis"},
    {"publish", TUG_KEY_SECTION, IN(stream, publish), .keys = publish_keys,
     .help = "frames and step events on a ZeroMQ PUB socket"},
    {"send", TUG_KEY_SECTION, IN(stream, send), .keys = send_keys,
     .help = "what imd, publish and trr add, where the run has it"},
    {0}};

const char *tug_stream_first_file(const tug_stream_settings *s) {
  const char *const paths[] = {s->dcd, s->xtc, s->trr, s->gro, s->models};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
    if (paths[i])
      return paths[i];
  return s->xyz;
}

tug_status tug_stream_is_dynamic(const char *text, bool *dynamic, tug_error *error) {
  tug_selection *selection = NULL;
  TUG_TRY(tug_selection_parse(text, &selection, error));
  *dynamic = tug_selection_is_dynamic(selection);
  tug_selection_destroy(selection);
  return TUG_OK;
}

static tug_status validate_fit(const tug_stream_settings *s, tug_error *error) {
  bool dynamic = false;
  if (!s->fit)
    return s->reference
               ? TUG_FAIL(error, TUG_ERROR_INPUT, "'reference' needs 'fit', which names the atoms")
               : TUG_OK;
  if (s->imd.forces)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "with 'fit', viewers would push along turned axes: give 'forces' a stream "
                    "with no fit");
  TUG_TRY(tug_stream_is_dynamic(s->fit, &dynamic, error));
  return dynamic
             ? TUG_FAIL(error, TUG_ERROR_INPUT, "the fit's selection must not depend on positions")
             : TUG_OK;
}

tug_status tug_stream_validate(const tug_schema *schema, const void *settings, tug_error *error) {
  (void)schema;
  const tug_stream_settings *s = settings;
  bool dynamic = false;
  double point[3];
  if (!tug_stream_first_file(s) && !s->imd.given && !s->publish.given)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "it has no output; give a file such as 'dcd' or 'xtc', or 'imd' or 'publish'");
  if (s->imd.given)
    TUG_TRY(tug_imd_validate(&s->imd, error));
  if (s->publish.given)
    TUG_TRY(tug_address_parse(s->publish.host, s->publish.port, &(struct sockaddr_in){0}, error));
  TUG_TRY(validate_fit(s, error));
  TUG_TRY(tug_stream_is_dynamic(s->select, &dynamic, error));
  if (dynamic && (tug_stream_first_file(s) != s->xyz || s->imd.given || s->psf || s->pdb))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the selection depends on positions, so its atom count changes from frame to "
                    "frame, and %s cannot; write 'xyz' instead, or 'publish'",
                    s->dcd                               ? "a DCD's"
                    : tug_stream_first_file(s) != s->xyz ? "an XTC's, TRR's, GRO's or PDB's"
                    : s->imd.given                       ? "IMD's"
                                                         : "a PSF's or PDB's");
  if (!s->wrap.given || tug_parse_vector(s->wrap.center, point, NULL) == TUG_OK)
    return TUG_OK;
  TUG_TRY(tug_stream_is_dynamic(s->wrap.center, &dynamic, error));
  if (dynamic)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the centre selection must not depend on positions");
  return TUG_OK;
}
