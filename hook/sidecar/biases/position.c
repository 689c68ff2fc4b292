/* Positional restraints: a spring from each atom to its reference, in the reference's image.
 *
 *   d_i = x_i - x0_i - H rnd(H^-1 (x_i - x0_i)), on the chosen axes      U = k sum |d_i|^2 / 2
 *
 * With `scale`, x0_i keeps its fractions of the cell H as that changes. */
#include "hook/sidecar/biases/reference.h"
#include "kernels/common/images.h"

enum { K = TUG_OWN, PARAMETERS };

typedef struct settings {
  tug_bias_settings bias;
  const char *file;
  int axes;
  bool scale;
} settings;

static const char *const axes[] = {"xyz", "xy", "xz", "yz", "x", "y", "z", NULL};

static const tug_key keys[] = {
    TUG_SELECT_KEY(true, "the atoms"),
    {"k", TUG_KEY_NUMBERS, TUG_PARAMETER(K), .required = true, .unit = "kcal/mol/A^2",
     .help = "for each atom", .example = "1"},
    {"file", TUG_KEY_INPUT, offsetof(settings, file), .example = "crystal.pdb",
     .help = "the reference, which otherwise is where the atoms first are"},
    {"axes", TUG_KEY_CHOICE, offsetof(settings, axes), .choices = axes,
     .help = "the axes that count"},
    {"scale", TUG_KEY_SWITCH, offsetof(settings, scale),
     .help = "the reference scales with the cell"},
    TUG_VELOCITY_KEY("k, which stops at 0", "kcal/mol/A^2/step"),
    TUG_SCHEDULE_KEYS,
    TUG_OUTPUT_KEYS,
    {0}};

static tug_status take_reference(tug_driver *bias, const tug_structure *file, const tug_run *run,
                                 tug_error *error) {
  (void)run;
  tug_spring_sums *springs = &bias->springs;
  tug_reference *own = bias->own =
      calloc(1, sizeof *own + sizeof(double[3]) * (size_t)springs->count);
  if (!own)
    return TUG_NO_MEMORY(error);
  memcpy(own->cell, file->cell, sizeof own->cell);
  springs->references = own->positions;
  for (int32_t j = 0; j < springs->count; j++)
    tug_planar_put(own->positions, springs->count, j,
                   &file->positions[3 * (size_t)springs->ids[j]]);
  return TUG_OK;
}

static tug_status create(tug_driver *bias, const tug_run *run, tug_error *error) {
  const char *path = ((const settings *)bias->settings)->file;
  bias->captures = !path;
  TUG_TRY(tug_bias_add_springs(bias, run, error));
  return path ? tug_reference_read(path, take_reference, bias, run, error) : TUG_OK;
}

static tug_well aim_springs(const tug_driver *bias, const double *parameters, const tug_cell *cell,
                            tug_springs_frame *frame) {
  const settings *s = (const settings *)bias->settings;
  const tug_reference *file = bias->own;
  bool file_has_cell = file && (tug_images_any(file->cell) || tug_images_any(file->cell + 3) ||
                                tug_images_any(file->cell + 6));
  tug_cell first;
  *frame = (tug_springs_frame){.periodic = true};
  for (const char *axis = axes[s->axes]; *axis; axis++)
    frame->axes[*axis - 'x'] = 1;
  frame->scales =
      s->scale && tug_cell_make(file_has_cell ? file->cell : bias->reference_cell, &first);
  if (frame->scales)
    frame->reference_cell = tug_cell_compare(&first, cell).before;
  /* An axis that is not periodic in both cells does not scale. */
  for (int k = 0; k < 3; k++)
    if (!tug_images_any(cell->vector[k]))
      memset(frame->reference_cell.reciprocal[k], 0, sizeof(double[3]));
  return (tug_well){fmax(parameters[K], 0), 0, 0};
}

static double potential(const tug_bias_input *inputs, int count, tug_bias_term *terms) {
  (void)count;
  const tug_springs_reading *sums = inputs->springs;
  *terms = (tug_bias_term){.position = sqrt(sums->position / inputs->atom_count),
                           .force = sums->force / inputs->atom_count,
                           .memory = inputs->parameters[K] >= 0 ? sums->position / 2 : 0};
  return sums->energy;
}

const tug_bias_type tug_position_bias = {
    TUG_BIAS_CLIENT("position", "holds each atom near its reference", keys, settings),
    PARAMETERS,
    .scheduled = 1 << K,
    .potential = potential,
    .create = create,
    .aim_springs = aim_springs};
