/* A key file has one key a line: a tag that gives its kind and the format's version, the key in
 * Z85, and any remark. */
#include "hook/sidecar/clients/remote/keys.h"

#include "hook/base/error.h"
#include "hook/molecule/formats/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

static const char SECRET_TAG[] = "mdtug-secret-1", PUBLIC_TAG[] = "mdtug-public-1";
enum { MOST_LINES = 16 * TUG_MAX_ALLOWED_KEYS };

static tug_status write_key(const char *path, const char *tag, const char *key, mode_t mode,
                            tug_error *error) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot make %s: %s", path, strerror(errno));
  bool written = dprintf(file, "%s %s\n", tag, key) > 0;
  if (close(file) == 0 && written)
    return TUG_OK;
  tug_error_format(error, "cannot write %s: %s", path, strerror(errno));
  unlink(path);
  return TUG_ERROR_RUNTIME;
}

static tug_status need_curve(tug_error *error) {
  return zmq_has("curve") ? TUG_OK
                          : TUG_FAIL(error, TUG_ERROR_UNAVAILABLE,
                                     "this machine's libzmq was built without CURVE");
}

tug_status tug_remote_keys_make(const char *stem, tug_error *error) {
  char public[TUG_CURVE_TEXT], secret[TUG_CURVE_TEXT], paths[2][PATH_MAX + 8];
  TUG_TRY(need_curve(error));
  if (zmq_curve_keypair(public, secret) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot make a key: %s", zmq_strerror(zmq_errno()));
  snprintf(paths[0], sizeof paths[0], "%s.secret", stem);
  snprintf(paths[1], sizeof paths[1], "%s.public", stem);
  TUG_TRY(write_key(paths[0], SECRET_TAG, secret, 0600, error));
  tug_status status = write_key(paths[1], PUBLIC_TAG, public, 0644, error);
  if (status != TUG_OK)
    unlink(paths[0]);
  return status;
}

static bool is_word(tug_field field, const char *word) {
  return (size_t)field.length == strlen(word) && strncmp(field.text, word, strlen(word)) == 0;
}

/* A message never shows the line, which may hold a secret. */
static tug_status parse_key(const tug_lines *lines, const char *tag, uint8_t *key,
                            tug_error *error) {
  const char *cursor = lines->text;
  tug_field kind = tug_field_next(&cursor), word = tug_field_next(&cursor);
  char text[TUG_CURVE_TEXT];
  snprintf(text, sizeof text, "%.*s", word.length, word.text);
  if (!is_word(kind, tag))
    return TUG_BAD_LINE(lines, error, "expected '%s KEY', as 'mdtug keygen' writes in NAME.%s", tag,
                        tag == SECRET_TAG ? "secret" : "public");
  bool printable = true;
  for (const char *c = text; *c; c++)
    printable &= *c > ' ' && *c < 127;
  if (word.length != TUG_CURVE_TEXT - 1 || !printable || !zmq_z85_decode(key, text))
    return TUG_BAD_LINE(lines, error, "the key is not 40 characters of Z85");
  if (strstr(cursor, PUBLIC_TAG) || strstr(cursor, SECRET_TAG))
    return TUG_BAD_LINE(lines, error, "each key needs a line of its own");
  return TUG_OK;
}

static tug_status parse_keys(tug_lines *lines, const char *tag, uint8_t (*keys)[TUG_CURVE_BYTES],
                             int room, int *count, tug_error *error) {
  struct stat status;
  for (*count = 0;;) {
    TUG_TRY(tug_lines_next(lines, error));
    if (!lines->text)
      break;
    if (lines->number > MOST_LINES)
      return TUG_BAD_LINE(lines, error, "more than %d lines", MOST_LINES);
    char first = lines->text[strspn(lines->text, " \t")];
    if (!first || first == '#')
      continue;
    if (*count == room)
      return TUG_BAD_LINE(lines, error, "more keys than the %d that it may hold", room);
    TUG_TRY(parse_key(lines, tag, keys[(*count)++], error));
  }
  if (!*count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it holds no key; 'mdtug keygen' makes one");
  if (tag == SECRET_TAG && fstat(fileno(lines->file), &status) == 0 && (status.st_mode & 077))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "other users have access to it; use 'chmod 600'");
  return TUG_OK;
}

static tug_status read_keys(const char *path, const char *tag, uint8_t (*keys)[TUG_CURVE_BYTES],
                            int room, int *count, tug_error *error) {
  tug_lines *lines = NULL;
  tug_status status = tug_lines_open(path, &lines, error);
  if (status == TUG_OK)
    status = parse_keys(lines, tag, keys, room, count, error);
  tug_lines_close(lines);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", path);
  return status;
}

tug_status tug_remote_keys_read(const char *secret_path, const char *allowed_path,
                                tug_remote_keys *keys, tug_error *error) {
  int count;
  TUG_TRY(need_curve(error));
  TUG_TRY(read_keys(secret_path, SECRET_TAG, &keys->secret, 1, &count, error));
  return read_keys(allowed_path, PUBLIC_TAG, keys->allowed, TUG_MAX_ALLOWED_KEYS,
                   &keys->allowed_count, error);
}

bool tug_remote_keys_judge(const tug_remote_keys *keys, void *zap, tug_error *error) {
  /* The frames of a request, by ZeroMQ's RFC 27. */
  enum { VERSION, REQUEST, DOMAIN, ADDRESS, IDENTITY, MECHANISM, KEY, FRAMES };
  char frames[FRAMES][256] = {""};
  int sizes[FRAMES] = {0};
  for (int i = 0; i < FRAMES; i++)
    sizes[i] = zmq_recv(zap, frames[i], sizeof frames[i] - 1, ZMQ_DONTWAIT);
  bool allowed = false;
  for (int i = 0; sizes[KEY] == TUG_CURVE_BYTES && i < keys->allowed_count; i++)
    allowed |= memcmp(keys->allowed[i], frames[KEY], TUG_CURVE_BYTES) == 0;
  const char *const reply[] = {"1.0", frames[REQUEST], allowed ? "200" : "400", "", "", ""};
  for (int i = 0; i < 6; i++)
    zmq_send(zap, reply[i], strlen(reply[i]), ZMQ_DONTWAIT | (i < 5 ? ZMQ_SNDMORE : 0));
  char text[TUG_CURVE_TEXT];
  if (!allowed)
    tug_error_format(error, "the key %s, from %.60s, is not in allowed_keys",
                     zmq_z85_encode(text, (const uint8_t *)frames[KEY], TUG_CURVE_BYTES),
                     frames[ADDRESS]);
  return allowed;
}
