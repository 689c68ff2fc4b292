#ifndef TUG_KERNELS_COMMON_EACH_H
#define TUG_KERNELS_COMMON_EACH_H

/* Defines a kernel that calls `element(job, i)` for i below `count`, an expression in `job`. */
#define TUG_CPU_EACH(name, job_type, queue_type, count, element)                                   \
  static tug_status name(const job_type *job, queue_type queue, tug_error *error) {                \
    (void)queue, (void)error;                                                                      \
    for (int32_t i = 0; i < (count); i++)                                                          \
      element(job, i);                                                                             \
    return TUG_OK;                                                                                 \
  }

#endif
