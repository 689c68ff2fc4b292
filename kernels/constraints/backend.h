/* What the constraint solver's back ends share. api.c has checked every job. */
#ifndef TUG_KERNELS_CONSTRAINTS_BACKEND_H
#define TUG_KERNELS_CONSTRAINTS_BACKEND_H

#include "hook/base/error.h"
#include "kernels/constraints/math/rigid_job.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tug_constraints_backend {
  tug_status (*solve)(tug_constraints *solver, const tug_rigid_job *job, tug_error *error);
  tug_status (*spread)(tug_constraints *solver, const tug_rigid_job *job, tug_error *error);
  /* These may be NULL. `destroy` is also called after a failed `create`. */
  tug_status (*create)(tug_constraints *solver, tug_error *error);
  void (*destroy)(tug_constraints *solver);
  tug_status (*fetch_fault)(tug_constraints *solver, tug_error *error);
} tug_constraints_backend;

struct tug_constraints {
  const tug_constraints_backend *backend;
  void *stream, *device; /* the CUDA back end's */
  tug_rigid_job common;  /* what all jobs start from */
  uint64_t fault;
};

extern const tug_constraints_backend tug_constraints_cpu, tug_constraints_cuda;

#ifdef __cplusplus
}
#endif
#endif
