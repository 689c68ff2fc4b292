#ifndef TUG_KERNELS_COMMON_VECTOR_CLONES_H
#define TUG_KERNELS_COMMON_VECTOR_CLONES_H

/* Compiles a function once for each instruction set, with all calls inlined. The loader picks a
 * copy before ThreadSanitizer has started, which would crash it, so that build has only one. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED                                                                                 \
  __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED __attribute__((flatten))
#endif

#endif
