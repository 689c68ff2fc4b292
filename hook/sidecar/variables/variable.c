#include "hook/sidecar/variables/variable.h"

#include "hook/molecule/select/select.h"

tug_variable_traits tug_variable_traits_of(const tug_definition *definition) {
  tug_variable_traits traits = definition->type->traits;
  if (definition->type->refine_traits)
    definition->type->refine_traits(definition->settings, &traits);
  return traits;
}

tug_status tug_variable_validate(const tug_definition *definition, tug_error *error) {
  const tug_variable_type *type = definition->type;
  const tug_variable_inputs *inputs = definition->settings;
  const tug_texts *groups = &inputs->groups;
  if (groups->count < type->least_groups || groups->count > type->most_groups)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'groups' takes %s%d selections, and has %d",
                    type->least_groups < type->most_groups ? "at most " : "", type->most_groups,
                    groups->count);
  for (int g = 0; g < groups->count; g++)
    TUG_TRY(tug_selection_check(groups->items[g], error));
  for (int i = 0; i < 2 && inputs->selections[i]; i++)
    TUG_TRY(tug_selection_check(inputs->selections[i], error));
  return type->schema.validate ? type->schema.validate(&type->schema, definition->settings, error)
                               : TUG_OK;
}
