/* A spring on the distance between two groups' mass centres, for umbrella sampling and pulling.
 *
 *   D = R - R_from    q = |D|, or D.n along a direction
 *   d0 = target + velocity * (step - start), with step - start kept within 0 and `steps`
 *   U = k (q - d0)^2 / 2    F = -dU/dD    f_i = F m_i / M, and -F m_i / M_from in `from` */
#include "hook/base/text.h"
#include "hook/sidecar/biases/restraint.h"

#include <strings.h>

typedef struct settings {
  tug_restraint_settings common;
  const char *target, *start;
  double k, velocity;
  int64_t steps;
} settings;

#define AT(member) .offset = offsetof(settings, member)
static const tug_key keys[] = {TUG_CENTERS_KEYS,
                               {"k", TUG_KEY_NUMBER, AT(k), .required = true},
                               {"target", TUG_KEY_TEXT, AT(target), .fallback = "auto"},
                               {"velocity", TUG_KEY_NUMBER, AT(velocity), .least = -HUGE_VAL},
                               {"start", TUG_KEY_TEXT, AT(start), .fallback = "auto"},
                               {"steps", TUG_KEY_INTEGER, AT(steps), .least = 1},
                               {0}};

static tug_status read_terms(const settings *s, tug_terms *terms, tug_error *error) {
  *terms = (tug_terms){{[TUG_TERM_K] = s->k,
                        [TUG_TERM_TARGET] = NAN,
                        [TUG_TERM_VELOCITY] = s->velocity,
                        [TUG_TERM_STEPS] = s->steps ? (double)s->steps : HUGE_VAL},
                       INT64_MIN};
  if (strcasecmp(s->target, "auto") != 0)
    TUG_TRY(tug_term_parse(TUG_TERM_TARGET, s->target, !s->common.direction,
                           &terms->values[TUG_TERM_TARGET], error));
  if (strcasecmp(s->start, "auto") == 0 ||
      tug_parse_integer(s->start, &terms->origin, error) == TUG_OK)
    return TUG_OK;
  tug_error_prefix(error, "start");
  return TUG_ERROR_INPUT;
}

static tug_status validate(const void *given, tug_error *error) {
  TUG_TRY(tug_centers_validate(given, error));
  return read_terms(given, &(tug_terms){0}, error);
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  static const tug_restraint_kind kind = {.terms = 1 << TUG_TERM_K | 1 << TUG_TERM_TARGET |
                                                   1 << TUG_TERM_VELOCITY | 1 << TUG_TERM_STEPS,
                                          .anchor = tug_centers_anchor,
                                          .launch = tug_centers_launch};
  tug_terms terms;
  TUG_TRY(read_terms(client->settings, &terms, error));
  TUG_TRY(tug_restraint_create(client, run, &kind, &terms, error));
  return tug_centers_create(client, run, error);
}

const tug_client_type tug_distance_client = {"distance",       keys,
                                             sizeof(settings), .validate = validate,
                                             .create = create, TUG_RESTRAINT_MEMBERS};
