/* mdtug's files, configs and messages write decimals with a point. printf and strtod follow the
 * locale, which belongs to whichever program mdtug is loaded into. So a thread takes the C locale's
 * numbers while it is inside mdtug. Other threads, and the rest of the locale, are not affected. */
#ifndef TUG_BASE_NUMERIC_LOCALE_H
#define TUG_BASE_NUMERIC_LOCALE_H

#include <locale.h>

/* Gives the thread's locale as it was, for tug_numeric_locale_leave. The two may nest. */
locale_t tug_numeric_locale_enter(void);
void tug_numeric_locale_leave(locale_t previous);

#endif
