#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const options default_options = {.name = "engine",
                                 .backend = "auto",
                                 .steps = 5000,
                                 .output_every = 100,
                                 .checkpoint_every = 10000,
                                 .domain_count = 1,
                                 .recipe = {.box = 31, .water = TIP3P, .seed = 1}};

const char options_usage[] =
    "usage: mdtug-engine [FLAGS]\n"
    "\n"
    "Simulates a peptide in rigid water at 300 K, for 'mdtug attach' to steer.\n"
    "\n"
    "  --name NAME              what the sidecar calls this simulation (engine)\n"
    "  --wait SECONDS           hold the first step this long for a sidecar, then fail\n"
    "  --steps N                steps to run (5000)\n"
    "  --output-every N         steps between lines of the energy log (100)\n"
    "  --backend auto|cpu|cuda  where to compute (auto: on a GPU, if there is one)\n"
    "  --domains N              slabs that atoms migrate between, 1 to 16 (1)\n"
    "  --nve                    constant energy, without the Langevin thermostat\n"
    "  --checkpoint FILE        save the state now and then, and at the end\n"
    "  --checkpoint-every N     steps between checkpoints (10000)\n"
    "  --continue               go on from --checkpoint's file if it exists, to step --steps\n"
    "  --restart FILE           go on from a checkpoint, which also gives the system\n"
    "\n"
    "The system:\n"
    "  --box ANGSTROM           side of the cubic box, 18 to 300 (31)\n"
    "  --water tip3p|tip4p|swm4 water model (tip3p)\n"
    "  --fix N                  hold the heavy atoms of the first N residues (0)\n"
    "  --seed N                 of the random numbers (1)\n";

static const struct option flags[] = {
    {"name", required_argument, NULL, 'n'},
    {"wait", required_argument, NULL, 'w'},
    {"steps", required_argument, NULL, 's'},
    {"output-every", required_argument, NULL, 'o'},
    {"backend", required_argument, NULL, 'b'},
    {"domains", required_argument, NULL, 'd'},
    {"nve", no_argument, NULL, 'e'},
    {"checkpoint", required_argument, NULL, 'c'},
    {"checkpoint-every", required_argument, NULL, 'C'},
    {"continue", no_argument, NULL, 'g'},
    {"restart", required_argument, NULL, 'r'},
    {"help", no_argument, NULL, 'h'},
    {"box", required_argument, NULL, 'B'},
    {"water", required_argument, NULL, 'W'},
    {"fix", required_argument, NULL, 'F'},
    {"seed", required_argument, NULL, 'S'},
    {NULL, 0, NULL, 0},
};
static const char recipe_flags[] = "BWFS";

static tug_status parse_whole(const char *flag, long long low, long long high, int64_t *value,
                              tug_error *error) {
  char *end;
  errno = 0;
  *value = strtoll(optarg, &end, 10);
  if (errno || end == optarg || *end || *value < low || *value > high)
    FAIL(TUG_ERROR_INPUT, "--%s takes a whole number from %lld to %lld, not '%s'", flag, low, high,
         optarg);
  return TUG_OK;
}

static tug_status parse_real(const char *flag, double low, double high, double *value,
                             tug_error *error) {
  char *end;
  *value = strtod(optarg, &end);
  if (end == optarg || *end || !(*value >= low && *value <= high))
    FAIL(TUG_ERROR_INPUT, "--%s takes a number from %g to %g, not '%s'", flag, low, high, optarg);
  return TUG_OK;
}

static tug_status parse_water(int64_t *water, tug_error *error) {
  for (*water = 0; *water < WATER_MODEL_COUNT; ++*water)
    if (strcasecmp(optarg, water_models[*water].name) == 0)
      return TUG_OK;
  FAIL(TUG_ERROR_INPUT, "--water takes tip3p, tip4p or swm4, not '%s'", optarg);
}

static tug_status parse_flag(const struct option *flag, options *o, tug_error *error) {
  const long long most_steps = 1000000000000;
  switch (flag->val) {
  case 'w':
    return parse_real(flag->name, 0, 86400, &o->wait_s, error);
  case 's':
    return parse_whole(flag->name, 0, most_steps, &o->steps, error);
  case 'o':
    return parse_whole(flag->name, 1, most_steps, &o->output_every, error);
  case 'C':
    return parse_whole(flag->name, 1, most_steps, &o->checkpoint_every, error);
  case 'd':
    return parse_whole(flag->name, 1, MOST_DOMAINS, &o->domain_count, error);
  case 'B':
    return parse_real(flag->name, SMALLEST_BOX, LARGEST_BOX, &o->recipe.box, error);
  case 'W':
    return parse_water(&o->recipe.water, error);
  case 'F':
    return parse_whole(flag->name, 0, LARGEST_BOX / ANGSTROMS_PER_RESIDUE,
                       &o->recipe.fixed_residues, error);
  case 'S':
    return parse_whole(flag->name, 0, INT64_MAX, &o->recipe.seed, error);
  case 'n':
    o->name = optarg;
    break;
  case 'b':
    o->backend = optarg;
    break;
  case 'c':
    o->checkpoint = optarg;
    break;
  case 'r':
    o->restart = optarg;
    break;
  case 'g':
    o->continues = true;
    break;
  case 'e':
    o->nve = true;
    break;
  default:
    o->help = true;
  }
  return TUG_OK;
}

tug_status options_parse(int argc, char **argv, options *o, tug_error *error) {
  *o = default_options;
  const char *recipe_flag = NULL;
  for (;;) {
    const char *word = argv[optind];
    int index = -1, letter = getopt_long(argc, argv, "+:", flags, &index);
    if (letter == -1)
      break;
    if (letter == ':')
      FAIL(TUG_ERROR_INPUT, "%s needs a value", word);
    if (index < 0)
      FAIL(TUG_ERROR_INPUT, "unknown flag '%s'; see 'mdtug-engine --help'", word);
    TRY(parse_flag(&flags[index], o, error));
    if (strchr(recipe_flags, letter))
      recipe_flag = flags[index].name;
  }
  if (optind < argc)
    FAIL(TUG_ERROR_INPUT, "unexpected argument '%s'; see 'mdtug-engine --help'", argv[optind]);
  if (o->continues && (!o->checkpoint || o->restart))
    FAIL(TUG_ERROR_INPUT, "--continue needs --checkpoint, and cannot go with --restart");
  if (o->restart && recipe_flag)
    FAIL(TUG_ERROR_INPUT, "--%s cannot go with --restart, which gives the system", recipe_flag);
  return TUG_OK;
}
