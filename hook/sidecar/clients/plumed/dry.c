/* A library calls libc through a table of addresses that the loader filled. This refills it, in the
 * trial's child process alone, for the three libraries through which PLUMED opens files.
 *
 * Nothing plainer does the job. An input may name absolute paths, and reads files beside those that
 * it writes, so a scratch folder does not contain it. Clusters often forbid private mounts. And
 * LD_PRELOAD needs a new program, which a sidecar that is embedded in another does not have. */
#include "hook/sidecar/clients/plumed/dry.h"

#include "hook/base/error.h"
#include "hook/sidecar/clients/plumed/kernel.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void (*tell)(const char *path);

static FILE *dry_fopen(const char *path, const char *mode) {
  if (!strpbrk(mode, "wa+"))
    return fopen(path, mode);
  tell(path);
  return fopen("/dev/null", mode);
}

static int dry_open(const char *path, int flags) {
  if (!(flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)))
    return open(path, flags);
  tell(path);
  return open("/dev/null", O_RDWR);
}

static int succeed(void) {
  return 0;
}

typedef void function(void);

static function *stand_in_for(const char *name) {
  static const struct {
    const char *name;
    function *stand_in;
  } table[] = {{"fopen", (function *)dry_fopen}, {"fopen64", (function *)dry_fopen},
               {"open", (function *)dry_open},   {"open64", (function *)dry_open},
               {"rename", (function *)succeed},  {"remove", (function *)succeed},
               {"unlink", (function *)succeed}};
  for (size_t i = 0; i < sizeof table / sizeof *table; i++)
    if (strcmp(name, table[i].name) == 0)
      return table[i].stand_in;
  return NULL;
}

/* The loader has made the addresses among these absolute. */
static uintptr_t dynamic(const struct link_map *library, int tag) {
  for (const Elf64_Dyn *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return entry->d_un.d_val;
  return 0;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF holds addresses as integers */
static tug_status refill(const struct link_map *library, int table_tag, int size_tag,
                         tug_error *error) {
  const Elf64_Rela *relocations = (const Elf64_Rela *)dynamic(library, table_tag);
  const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic(library, DT_SYMTAB);
  const char *names = (const char *)dynamic(library, DT_STRTAB);
  size_t count = dynamic(library, size_tag) / sizeof *relocations;
  uintptr_t page = (uintptr_t)getpagesize();
  for (size_t i = 0; relocations && symbols && names && i < count; i++) {
    function *stand_in = stand_in_for(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name);
    uintptr_t slot = library->l_addr + relocations[i].r_offset;
    if (!stand_in)
      continue;
    if (mprotect((void *)(slot - slot % page), page, PROT_READ | PROT_WRITE) != 0)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot keep %s from writing files: %s",
                      library->l_name, strerror(errno));
    *(function **)slot = stand_in;
  }
  return TUG_OK;
}
/* NOLINTEND(performance-no-int-to-ptr) */

static const struct link_map *home_of(const void *address) {
  Dl_info about;
  void *library = NULL;
  return address && dladdr1(address, &about, &library, RTLD_DL_LINKMAP) ? library : NULL;
}

tug_status tug_plumed_run_dry(void (*witness)(const char *path), tug_error *error) {
  /* One each of the kernel, zlib and the C++ runtime. */
  static const char *const symbols[] = {"plumed_symbol_table", "gzopen", "_ZNSt8ios_base4InitC1Ev"};
  tell = witness;
  for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
    const struct link_map *library = home_of(tug_plumed_symbol(symbols[i]));
    if (!library)
      continue;
    TUG_TRY(refill(library, DT_JMPREL, DT_PLTRELSZ, error));
    TUG_TRY(refill(library, DT_RELA, DT_RELASZ, error));
  }
  return TUG_OK;
}
