/* What passes between the ranks. With one rank, nothing does. */
#include "job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static _Noreturn void stop(const tug_lammps_job *job, int kind, const char *message) {
  lammps_error(job->lammps, kind | LMP_ERROR_WORLD, message);
  abort(); /* not reached */
}

/* An orderly end waits for every process of the MPI job, so it would hang with other partitions. */
void tug_lammps_fail(tug_lammps_job *job, const char *format, ...) {
  tug_error error;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.message, sizeof error.message, format, arguments);
  va_end(arguments);
  int processes = 1;
  if (lammps_config_has_mpi_support())
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
  if (processes == job->ranks)
    stop(job, LMP_ERROR_ALL, error.message);
  if (job->rank == 0) {
    fprintf(stderr, "%s\n", error.message);
    stop(job, LMP_ERROR_ONE, error.message);
  }
  MPI_Barrier(job->world); /* until rank 0, having written its log, aborts the job */
  stop(job, LMP_ERROR_ONE, error.message);
}

void tug_lammps_warn(const tug_lammps_job *job, const char *format, ...) {
  tug_error warning;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(warning.message, sizeof warning.message, format, arguments);
  va_end(arguments);
  lammps_error(job->lammps, LMP_ERROR_WARNING, warning.message);
}

void tug_lammps_check(tug_lammps_job *job, tug_status status) {
  if (status == TUG_OK)
    return;
  tug_lammps_broadcast(job, &job->error, sizeof job->error);
  tug_lammps_fail(job, "%s", job->error.message);
}

void tug_lammps_broadcast(const tug_lammps_job *job, void *data, size_t bytes) {
  if (job->ranks > 1 && bytes)
    MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, job->world);
}

int tug_lammps_gather(tug_lammps_job *job, int count, int width) {
  if (job->ranks == 1)
    return count;
  int mine = count * width, total = 0, *offsets = job->counts + job->ranks;
  MPI_Gather(&mine, 1, MPI_INT, job->counts, 1, MPI_INT, 0, job->world);
  if (job->rank != 0) {
    MPI_Gatherv(job->records.data, mine, MPI_DOUBLE, NULL, NULL, NULL, MPI_DOUBLE, 0, job->world);
    return 0;
  }
  for (int rank = 0; rank < job->ranks; rank++) {
    offsets[rank] = total;
    total += job->counts[rank];
  }
  void *all = tug_lammps_reserve(job, &job->records, sizeof(double) * (size_t)total);
  MPI_Gatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, all, job->counts, offsets, MPI_DOUBLE, 0, job->world);
  return total / width;
}

static void *require(const tug_lammps_job *job, void *memory) {
  if (!memory)
    stop(job, LMP_ERROR_ONE, "mdtug: out of memory");
  return memory;
}

void *tug_lammps_allocate(const tug_lammps_job *job, size_t count, size_t size) {
  return require(job, calloc(count + 1, size));
}

void *tug_lammps_reserve(const tug_lammps_job *job, tug_lammps_buffer *buffer, size_t bytes) {
  if (bytes >= buffer->bytes) {
    buffer->bytes = bytes + bytes / 2 + 1;
    buffer->data = require(job, realloc(buffer->data, buffer->bytes));
  }
  return buffer->data;
}
