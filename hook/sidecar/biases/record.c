/* Writes variables to a table, and exerts no force. */
#include "hook/sidecar/biases/bias.h"

static const tug_key keys[] = {TUG_VARIABLES_KEY(true), TUG_OUTPUT_KEYS, {0}};

const tug_bias_type tug_record_bias = {
    .client = TUG_BIAS_CLIENT("record", "variables against time, with no force", keys,
                              tug_bias_settings)};
