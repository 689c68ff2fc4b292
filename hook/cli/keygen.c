/* mdtug keygen: makes a CURVE key pair for a remote client or its program. */
#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/cli/command.h"
#include "hook/sidecar/clients/remote/keys.h"

static tug_status run(const tug_arguments *arguments, tug_error *error) {
  const char *stem = arguments->operand;
  if (!*stem)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "NAME is empty");
  TUG_TRY(tug_remote_keys_make(stem, error));
  tug_note("keep %s.secret on this host, and give %s.public to the other side", stem, stem);
  return TUG_OK;
}

static const tug_flag flags[] = {{0}};

const tug_command tug_keygen_command = {
    "keygen", "Make NAME.secret and NAME.public, the keys for a remote client over TCP.", "NAME",
    flags, run};
