/* An integer that no sum of fixed-point parts can overflow. */
#ifndef TUG_KERNELS_SUMS_MATH_WIDE_H
#define TUG_KERNELS_SUMS_MATH_WIDE_H

__extension__ typedef __int128 tug_wide;

#endif
