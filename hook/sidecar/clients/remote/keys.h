/* CURVE keys: their files, and the ZAP handler that lets in only the listed ones. */
#ifndef TUG_CLIENTS_REMOTE_KEYS_H
#define TUG_CLIENTS_REMOTE_KEYS_H

#include <mdtug/base.h>

#include <stdbool.h>

enum { TUG_CURVE_BYTES = 32, TUG_CURVE_TEXT = 41, TUG_MAX_ALLOWED_KEYS = 1024 };

typedef struct tug_remote_keys {
  uint8_t secret[TUG_CURVE_BYTES];
  int allowed_count; /* 0 means that CURVE is not in use */
  uint8_t allowed[TUG_MAX_ALLOWED_KEYS][TUG_CURVE_BYTES];
} tug_remote_keys;

/* Writes a new pair to STEM.secret and STEM.public, neither of which may exist. */
tug_status tug_remote_keys_make(const char *stem, tug_error *error);

tug_status tug_remote_keys_read(const char *secret_path, const char *allowed_path,
                                tug_remote_keys *keys, tug_error *error);

/* Answers one waiting request on a ZAP socket. If it refuses, it returns false, and `error` says
 * whom. */
bool tug_remote_keys_judge(const tug_remote_keys *keys, void *zap, tug_error *error);

#endif
