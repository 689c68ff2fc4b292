/* The files of page/, which embed.cmake builds into the program. */
#ifndef TUG_WATCH_PAGE_FILES_H
#define TUG_WATCH_PAGE_FILES_H

typedef struct tug_page_file {
  const char *name; /* NULL ends the table */
  const char *text;
} tug_page_file;

extern const tug_page_file tug_page_files[];

#endif
