#include "hook/molecule/formats/gromacs/index.h"

#include "hook/molecule/formats/lines.h"
#include "hook/molecule/model/array.h"

typedef struct index_reader {
  tug_lines *lines;
  tug_index index;
  size_t group_capacity, id_capacity;
} index_reader;

static tug_status start_group(index_reader *r, const char *bracket, tug_error *error) {
  const char *end = strrchr(bracket, ']');
  tug_field name = tug_lines_columns(r->lines, (size_t)(bracket + 1 - r->lines->text),
                                     end ? (size_t)(end - bracket - 1) : 0);
  if (!end || !name.length || name.length >= TUG_GROUP_NAME_SIZE || end[1 + strspn(end + 1, " \t")])
    return TUG_BAD_LINE(r->lines, error,
                        "expected '[ name ]' alone, with a name of at most %d characters",
                        TUG_GROUP_NAME_SIZE - 1);
  TUG_TRY(tug_reserve(&r->index.groups, &r->group_capacity, r->index.count + 1,
                      sizeof(tug_index_group), error));
  tug_index_group *group = &r->index.groups[r->index.count++];
  *group = (tug_index_group){0};
  memcpy(group->name, name.text, (size_t)name.length);
  r->id_capacity = 0;
  return TUG_OK;
}

/* Numbers are checked against the structure only when their group is used, since one file often
 * serves a system and its stripped copy. */
static tug_status add_atoms(index_reader *r, const char *cursor, tug_error *error) {
  for (tug_field word; (word = tug_field_next(&cursor)).length;) {
    int64_t number;
    if (!r->index.count || !tug_field_integer(word, &number) || number < 1 || number > INT32_MAX)
      return TUG_BAD_LINE(r->lines, error, "'%.*s' is not %s", word.length > 40 ? 40 : word.length,
                          word.text,
                          r->index.count ? "an atom's number, from 1" : "a group's '[ name ]'");
    tug_index_group *group = &r->index.groups[r->index.count - 1];
    TUG_TRY(tug_reserve(&group->ids, &r->id_capacity, group->count + 1, sizeof(int32_t), error));
    group->ids[group->count++] = (int32_t)number - 1;
  }
  return TUG_OK;
}

static tug_status read_groups(index_reader *r, const char *path, tug_error *error) {
  TUG_TRY(tug_lines_open(path, &r->lines, error));
  for (;;) {
    TUG_TRY(tug_lines_next(r->lines, error));
    char *text = r->lines->text;
    if (!text)
      return r->index.count ? TUG_OK : TUG_FAIL(error, TUG_ERROR_INPUT, "it has no groups");
    text[strcspn(text, ";")] = 0;
    text += strspn(text, " \t");
    TUG_TRY(*text == '[' ? start_group(r, text, error) : add_atoms(r, text, error));
  }
}

tug_status tug_structure_read_index(tug_structure *structure, const char *path, tug_error *error) {
  index_reader reader = {0};
  tug_status status = read_groups(&reader, path, error);
  tug_lines_close(reader.lines);
  tug_index_free(status == TUG_OK ? &structure->index : &reader.index);
  if (status == TUG_OK)
    structure->index = reader.index;
  else
    tug_error_prefix(error, "%s", path);
  return status;
}
