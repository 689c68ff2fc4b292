#ifndef ENGINE_OPTIONS_H
#define ENGINE_OPTIONS_H

#include "model.h"

enum { MOST_DOMAINS = 16 };

typedef struct options {
  const char *name, *backend, *checkpoint, *restart;
  double wait_s;
  int64_t steps, output_every, checkpoint_every, domain_count;
  model_recipe recipe;
  bool nve, continues, help;
} options;

extern const options default_options;
extern const char options_usage[];

tug_status options_parse(int argc, char **argv, options *o, tug_error *error);

#endif
