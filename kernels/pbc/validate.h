/* Checking what a caller of mdtug/pbc.h passes, and filling in the defaults. */
#ifndef TUG_PBC_VALIDATE_H
#define TUG_PBC_VALIDATE_H

#include <mdtug/pbc.h>

tug_status tug_pbc_options_adopt(const tug_pbc_options *given, tug_pbc_options *options,
                                 tug_error *error);

/* Afterwards no stride or scale of an array that is present is 0. */
tug_status tug_pbc_frame_adopt(const tug_pbc_frame *given, tug_pbc_frame *frame, tug_error *error);

#endif
