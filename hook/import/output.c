#include "hook/import/output.h"

#include "hook/base/error.h"
#include "hook/base/text.h"
#include "hook/sidecar/config/config.h"

#include <ctype.h>
#include <math.h>

enum { ROOT = 1 };

tug_status tug_output_create(tug_output *output, tug_error *error) {
  yaml_document_t *document = &output->document;
  if (!yaml_document_initialize(document, NULL, NULL, NULL, 1, 1) ||
      !yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE))
    return TUG_NO_MEMORY(error);
  output->variables = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
  output->clients = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
  return output->variables && output->clients ? TUG_OK : TUG_NO_MEMORY(error);
}

void tug_output_destroy(tug_output *output) {
  yaml_document_delete(&output->document);
}

static int add_scalar(tug_section section, const char *text, bool quoted) {
  int node =
      yaml_document_add_scalar(&section.output->document, NULL, (const yaml_char_t *)text, -1,
                               quoted ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
  if (!node)
    tug_entry_refuse(section.origin, "'%.100s' is not UTF-8 text", text);
  return node;
}

/* The emitter quotes what YAML's syntax needs. This also quotes what a reader would take for a
 * number, a switch or nothing. */
static int add_text(tug_section section, const char *text) {
  static const char *const special[] = {"yes", "no", "on", "off", "true", "false", "null", NULL};
  bool word = isalpha((unsigned char)*text) || *text == '/';
  return add_scalar(section, text,
                    !word || tug_parse_choice(text, special, &(int){0}, NULL) == TUG_OK);
}

static int add_number(tug_section section, double value) {
  char text[32];
  if (!isfinite(value))
    tug_entry_refuse(section.origin, "its numbers give a result that is too large");
  snprintf(text, sizeof text, "%.15g", value + 0.0); /* adding 0 turns -0 into 0 */
  return add_scalar(section, text, false);
}

static void put(tug_section section, const char *key, int value) {
  int name = add_text(section, key);
  if (!section.node || !name || !value ||
      !yaml_document_append_mapping_pair(&section.output->document, section.node, name, value))
    tug_entry_refuse(section.origin, "out of memory");
}

static void append(tug_section section, int list, int item) {
  if (!list || !item || !yaml_document_append_sequence_item(&section.output->document, list, item))
    tug_entry_refuse(section.origin, "out of memory");
}

static int put_list(tug_section section, const char *key) {
  int list = yaml_document_add_sequence(&section.output->document, NULL, YAML_FLOW_SEQUENCE_STYLE);
  put(section, key, list);
  return list;
}

void tug_section_text(tug_section section, const char *key, const char *text) {
  put(section, key, add_text(section, text));
}

void tug_section_number(tug_section section, const char *key, double value) {
  put(section, key, add_number(section, value));
}

void tug_section_texts(tug_section section, const char *key, const char *const *texts, int count) {
  if (count == 1) {
    tug_section_text(section, key, *texts);
    return;
  }
  for (int i = 0, list = put_list(section, key); i < count; i++)
    append(section, list, add_text(section, texts[i]));
}

void tug_section_numbers(tug_section section, const char *key, const double *values, int count) {
  if (count == 1) {
    tug_section_number(section, key, *values);
    return;
  }
  for (int i = 0, list = put_list(section, key); i < count; i++)
    append(section, list, add_number(section, values[i]));
}

static tug_section start(tug_output *output, tug_entry *origin, yaml_mapping_style_t style) {
  return (tug_section){output, yaml_document_add_mapping(&output->document, NULL, style), origin};
}

tug_section tug_section_mapping(tug_section section, const char *key) {
  tug_section inner = start(section.output, section.origin, YAML_FLOW_MAPPING_STYLE);
  put(section, key, inner.node);
  return inner;
}

tug_section tug_output_root(tug_output *output, tug_entry *origin) {
  return (tug_section){output, ROOT, origin};
}

tug_section tug_output_variable(tug_output *output, tug_entry *origin, const char *name,
                                const char *type) {
  tug_section variable = start(output, origin, YAML_BLOCK_MAPPING_STYLE);
  output->variable_count++;
  put((tug_section){output, output->variables, origin}, name, variable.node);
  tug_section_text(variable, "type", type);
  return variable;
}

tug_section tug_output_client(tug_output *output, tug_entry *origin, const char *type) {
  tug_section client = start(output, origin, YAML_BLOCK_MAPPING_STYLE);
  if (++output->client_count == TUG_MAX_CLIENTS + 1)
    tug_entry_refuse(origin, "a config may have %d clients", TUG_MAX_CLIENTS);
  append(client, output->clients, client.node);
  tug_section_text(client, "type", type);
  return client;
}

tug_status tug_output_finish(tug_output *output, char **text, tug_error *error) {
  tug_entry whole = {.fate = TUG_ENTRY_TAKEN};
  if (output->variable_count)
    put(tug_output_root(output, &whole), "variables", output->variables);
  put(tug_output_root(output, &whole), "clients", output->clients);
  size_t size;
  FILE *stream = open_memstream(text, &size);
  if (!stream)
    return TUG_NO_MEMORY(error);
  yaml_emitter_t emitter;
  bool written = yaml_emitter_initialize(&emitter) && whole.fate == TUG_ENTRY_TAKEN;
  if (written) {
    yaml_emitter_set_output_file(&emitter, stream);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    written = yaml_emitter_dump(&emitter, &output->document) && yaml_emitter_flush(&emitter);
  }
  yaml_emitter_delete(&emitter);
  return fclose(stream) == 0 && written ? TUG_OK : TUG_NO_MEMORY(error);
}
