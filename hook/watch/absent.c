/* For a build without civetweb. */
#include "hook/base/error.h"
#include "hook/watch/watch.h"

tug_status tug_watch(const tug_watch_options *options, const _Atomic bool *interrupted,
                     tug_error *error) {
  (void)options, (void)interrupted;
  return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE,
                  "this mdtug was built without civetweb; install it (libcivetweb-dev on Debian), "
                  "and build again");
}
