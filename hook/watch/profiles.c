#include "hook/watch/profiles.h"

#include "hook/analysis/adaptive_profile.h"
#include "hook/base/clock.h"
#include "hook/base/log.h"
#include "hook/base/thread.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

static const double LEAST_INTERVAL_S = 1, REST_FOR_EACH_SECOND = 9;
enum { MOST_ALONG_ONE = 400, MOST_ALONG_TWO = 100 };

static size_t stride_of(const tug_profile *profile, int axis) {
  size_t most = profile->axis_count == 1 ? MOST_ALONG_ONE : MOST_ALONG_TWO;
  return axis < profile->axis_count ? (profile->axes[axis].count + most - 1) / most : 1;
}

/* Of the `count` points from `first` on, which differ in the third variable alone. */
static double integrate_out(const tug_profile *profile, size_t first, size_t count) {
  double kt = TUG_GAS_CONSTANT * profile->temperature, sum = 0;
  if (count == 1)
    return profile->free_energy[first];
  for (size_t p = first; p < first + count; p++)
    sum += isnan(profile->free_energy[p]) ? 0 : exp(-profile->free_energy[p] / kt);
  return -kt * log(sum);
}

static void describe(const tug_profile *profile, tug_report *report) {
  double energies[MOST_ALONG_TWO * MOST_ALONG_TWO], errors[MOST_ALONG_ONE];
  size_t counts[TUG_MOST_AXES] = {1, 1, 1};
  int count = 0;
  tug_report_text(report, "method", profile->method);
  tug_report_open(report, "axes", '[');
  for (int a = 0; a < profile->axis_count; a++) {
    const tug_profile_axis *axis = &profile->axes[a];
    size_t stride = stride_of(profile, a);
    counts[a] = axis->count;
    tug_report_open(report, NULL, '{');
    tug_report_text(report, "name", axis->variable.name);
    tug_report_text(report, "unit", axis->variable.unit);
    tug_report_number(report, "first", axis->first);
    tug_report_number(report, "spacing", axis->spacing * (double)stride);
    tug_report_integer(report, "count", (int64_t)((axis->count + stride - 1) / stride));
    tug_report_close(report, '{');
  }
  tug_report_close(report, '[');
  for (size_t i = 0; i < counts[0]; i += stride_of(profile, 0))
    for (size_t j = 0; j < counts[1]; j += stride_of(profile, 1)) {
      if (profile->axis_count == 1)
        errors[count] = profile->error[i];
      energies[count++] = integrate_out(profile, (i * counts[1] + j) * counts[2], counts[2]);
    }
  tug_report_numbers(report, "free_energy", energies, count);
  if (profile->axis_count == 1)
    tug_report_numbers(report, "error", errors, count);
}

static void describe_bias(const char *client, char *state_file, tug_report *report) {
  tug_profile profile = {0};
  tug_error error = {"the bias keeps no history; give it a 'state', or use 'mdtug run'"};
  tug_report_open(report, NULL, '{');
  tug_report_text(report, "client", client);
  if (*state_file && tug_adaptive_profile(&(tug_profile_request){&state_file, .path_count = 1},
                                          &profile, &error) == TUG_OK)
    describe(&profile, report);
  else
    tug_report_text(report, "note", error.message);
  tug_report_close(report, '{');
  tug_profile_destroy(&profile);
}

static yaml_node_t *member(yaml_document_t *document, const yaml_node_t *mapping, const char *key,
                           yaml_node_type_t type) {
  if (!mapping || mapping->type != YAML_MAPPING_NODE)
    return NULL;
  for (yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
       pair < mapping->data.mapping.pairs.top; pair++) {
    yaml_node_t *name = yaml_document_get_node(document, pair->key),
                *value = yaml_document_get_node(document, pair->value);
    if (value->type == type && strcmp((const char *)name->data.scalar.value, key) == 0)
      return value;
  }
  return NULL;
}

static void describe_biases(yaml_document_t *status, tug_report *report) {
  yaml_node_t *clients =
      member(status, yaml_document_get_root_node(status), "clients", YAML_SEQUENCE_NODE);
  if (!clients)
    return;
  for (yaml_node_item_t *item = clients->data.sequence.items.start;
       item < clients->data.sequence.items.top; item++) {
    yaml_node_t *client = yaml_document_get_node(status, *item),
                *number = member(status, client, "client", YAML_SCALAR_NODE),
                *file = member(status, client, "state_file", YAML_SCALAR_NODE);
    if (number && file)
      describe_bias((char *)number->data.scalar.value, (char *)file->data.scalar.value, report);
  }
}

/* The status is JSON, and so is YAML too. */
static void *work(void *argument) {
  tug_profiles *self = argument;
  double began = tug_now();
  yaml_parser_t parser;
  yaml_document_t status;
  tug_message_text message;
  tug_report report;
  tug_note_nothing_here();
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, (unsigned char *)self->status, strlen(self->status));
  if (yaml_parser_load(&parser, &status)) {
    if (tug_message_begin(&message, &report, "profiles")) {
      tug_report_open(&report, "biases", '[');
      describe_biases(&status, &report);
      tug_report_close(&report, '[');
      tug_message_end(&report);
      tug_bulletin_post(self->bulletin, &message);
    }
    yaml_document_delete(&status);
  }
  yaml_parser_delete(&parser);
  self->next = tug_now() + fmax(LEAST_INTERVAL_S, REST_FOR_EACH_SECOND * (tug_now() - began));
  return NULL;
}

void tug_profiles_end(tug_profiles *self) {
  if (self->started)
    pthread_join(self->thread, NULL);
  free(self->status);
  self->status = NULL;
  self->started = false;
}

void tug_profiles_renew(tug_profiles *self, const tug_message_text *status) {
  if (tug_now() < self->next)
    return;
  tug_profiles_end(self);
  self->status = strdup(status->text);
  self->next = HUGE_VAL;
  self->started = self->status && tug_thread_start(work, self, &self->thread, NULL) == TUG_OK;
  if (!self->started)
    self->next = 0;
}
