#include "hook/sidecar/clients/stream/structure.h"

#include "hook/base/log.h"
#include "hook/sidecar/clients/resumable_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define SIGNATURE "mdtug stream 1, atoms "

static uint64_t digest_atoms(const tug_subset *subset) {
  uint64_t digest =
      tug_digest(TUG_DIGEST_START, subset->ids, sizeof(int32_t) * (size_t)subset->count);
  for (int32_t j = 0; j < subset->count; j++) {
    const tug_atom *atom = &subset->structure->atoms[subset->ids[j]];
    const char *labels[] = {atom->name, atom->resname, atom->segname};
    for (int i = 0; i < 3; i++)
      digest = tug_digest(digest, labels[i], strlen(labels[i]) + 1);
    digest = tug_digest(digest, &atom->resid, sizeof atom->resid);
  }
  return digest;
}

static void discard(tug_structure_file *file) {
  if (file->drafted)
    tug_output_close(&file->output);
  file->drafted = false;
}

/* A file that the user did not ask for is not worth the run's frames. */
static tug_status judge(const tug_stream_structure *files, tug_structure_file *file,
                        tug_status status, tug_error *error) {
  if (status == TUG_OK)
    return TUG_OK;
  discard(file);
  file->wanted = false;
  tug_error_prefix(error, "%s", file->path);
  if (!file->named)
    tug_note("warning: %s: %s; 'psf' and 'pdb' choose other names", files->label, error->message);
  return file->named ? status : TUG_OK;
}

static tug_status claim(const tug_stream_structure *files, tug_structure_file *file,
                        tug_error *error) {
  char head[256] = "";
  int old = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  bool vacant = old < 0 && errno == ENOENT;
  if (old >= 0) {
    head[read(old, head, sizeof head - 1) > 0 ? sizeof head - 1 : 0] = 0;
    close(old);
  }
  if (!vacant && !strstr(head, SIGNATURE))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "no stream wrote this file, so it is not replaced");
  file->wanted = !strstr(head, files->remark);
  if (!file->wanted)
    tug_note("%s: %s is for the same atoms, and is kept", files->label, file->path);
  return TUG_OK;
}

static tug_status commit(const tug_stream_structure *files, tug_structure_file *file, bool first,
                         tug_error *error) {
  if (!file->drafted)
    return TUG_OK;
  if (first)
    TUG_TRY(tug_resumable_back_up(file->path, error));
  TUG_TRY(tug_output_commit(&file->output, error));
  discard(file);
  if (first)
    tug_note("%s: wrote %s", files->label, file->path);
  return TUG_OK;
}

/* `snapshot` is NULL for the PSF, which holds no coordinates. */
static tug_status write_file(tug_stream_structure *files, tug_structure_file *file,
                             const tug_snapshot *snapshot, bool first, tug_error *error) {
  if (!file->wanted)
    return TUG_OK;
  discard(file);
  file->drafted = true;
  TUG_TRY(tug_output_open(&file->output, file->path, error));
  FILE *to = tug_output_text(&file->output);
  tug_frame frame =
      snapshot ? tug_snapshot_frame(snapshot, files->subset.structure->atom_count) : (tug_frame){0};
  if (to) /* neither format has anything to refuse */
    file->format->print(&files->subset, &frame, TUG_NO_MODEL, to, error);
  bool failed = !to || ferror(to);
  if ((to && fclose(to) != 0) || failed)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write: %s", strerror(errno));
  return files->replay ? TUG_OK : commit(files, file, first, error);
}

/* Beside the DCD, XTC or TRR, or else in the working folder. A stream that only writes text needs
 * none. */
static tug_status choose(tug_stream_structure *files, tug_structure_file *file,
                         const tug_client *client, const tug_run *run, tug_error *error) {
  const tug_stream_settings *s = client->settings;
  const char *ending = file == &files->psf ? "psf" : "pdb";
  const char *named = file == &files->psf ? s->psf : s->pdb;
  const char *binary = s->dcd ? s->dcd : s->xtc ? s->xtc : s->trr;
  size_t stem = binary ? strlen(binary) : 0;
  stem -= stem > 4 && binary[stem - 4] == '.' && tug_format_named(binary) ? 4 : 0;
  file->named = named;
  if (named)
    snprintf(file->path, sizeof file->path, "%s", named);
  else if (binary)
    snprintf(file->path, sizeof file->path, "%.*s.%s", (int)stem, binary, ending);
  else if (s->imd.given || s->publish.given)
    snprintf(file->path, sizeof file->path, "%s-%d.%s",
             run->simulation ? run->simulation : "replay", client->number, ending);
  if (!named && s->models && strcmp(file->path, s->models) == 0)
    *file->path = 0; /* its first model serves */
  return *file->path ? judge(files, file, claim(files, file, error), error) : TUG_OK;
}

tug_status tug_stream_structure_open(tug_stream_structure *files, const tug_client *client,
                                     const tug_run *run, const int32_t *ids, int32_t count,
                                     tug_error *error) {
  files->psf.format = &tug_psf_format;
  files->pdb.format = &tug_pdb_format;
  files->label = client->label;
  const tug_stream_settings *s = client->settings;
  files->replay = run->replay_interval && !s->imd.given && !s->publish.given;
  files->subset = (tug_subset){run->structure, ids, count, files->remark, 0};
  snprintf(files->remark, sizeof files->remark, SIGNATURE "%016" PRIx64,
           digest_atoms(&files->subset));
  TUG_TRY(choose(files, &files->psf, client, run, error));
  TUG_TRY(choose(files, &files->pdb, client, run, error));
  if (files->psf.wanted && (run->structure->has & TUG_HAS_NAMES))
    TUG_TRY(tug_structure_need_masses(run->structure, error));
  files->bond_count = run->structure->bond_count;
  files->awaits_frame = files->psf.wanted || files->pdb.wanted;
  return judge(files, &files->psf, write_file(files, &files->psf, NULL, true, error), error);
}

tug_status tug_stream_structure_complete(tug_stream_structure *files, const tug_snapshot *snapshot,
                                         tug_error *error) {
  files->awaits_frame = false;
  if (files->bond_count != files->subset.structure->bond_count)
    TUG_TRY(judge(files, &files->psf, write_file(files, &files->psf, NULL, false, error), error));
  return judge(files, &files->pdb, write_file(files, &files->pdb, snapshot, true, error), error);
}

tug_status tug_stream_structure_finish(tug_stream_structure *files, tug_error *error) {
  if (files->awaits_frame)
    return TUG_OK;
  TUG_TRY(judge(files, &files->psf, commit(files, &files->psf, true, error), error));
  return judge(files, &files->pdb, commit(files, &files->pdb, true, error), error);
}

void tug_stream_structure_close(tug_stream_structure *files) {
  discard(&files->psf);
  discard(&files->pdb);
}
