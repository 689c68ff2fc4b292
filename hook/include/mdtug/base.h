/* Types that all of mdtug's public headers share. */
#ifndef MDTUG_BASE_H
#define MDTUG_BASE_H

#include <stddef.h>
#include <stdint.h>

#define TUG_API __attribute__((visibility("default")))

/* Later releases may add values: treat any but TUG_OK as a failure. */
typedef enum tug_status {
  TUG_OK = 0,
  TUG_ERROR_RUNTIME = 1,     /* the system or the GPU refused */
  TUG_ERROR_INPUT = 2,       /* a bad argument, file or setting */
  TUG_ERROR_UNAVAILABLE = 3, /* this build or machine lacks the back end */
  TUG_ERROR_LOST = 4,        /* the other process died or missed its deadline */
  TUG_STOP_REQUESTED = 5     /* a viewer that is allowed to has asked the run to end */
} tug_status;

/* A call that fails writes one line here. Every `tug_error *` argument may be NULL. */
typedef struct tug_error {
  char message[512];
} tug_error;

/* Where memory lives, and so where kernels on it run. */
typedef enum tug_space { TUG_HOST = 0, TUG_CUDA_DEVICE = 1 } tug_space;

typedef enum tug_type { TUG_F64 = 1, TUG_F32, TUG_I64, TUG_I32, TUG_I16, TUG_I8 } tug_type;

/* One value or one vector per slot. Component c of slot s is the `type` at
 * (char *)axis[c] + s * stride, times `scale`. Scalars use axis[0]. A NULL axis[0] means absent. */
typedef struct tug_array {
  void *axis[3];
  tug_type type;
  int32_t stride; /* bytes; 0 means the size of the type */
  double scale;   /* 0 means 1; 0x1p-32 for fixed-point forces, -1 for NAMD's transforms */
} tug_array;

#endif
