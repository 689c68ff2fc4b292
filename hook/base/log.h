/* Messages for the person at the terminal. The command uses it; the libraries never print. */
#ifndef TUG_BASE_LOG_H
#define TUG_BASE_LOG_H

/* Writes "mdtug: ..." as one line on stderr, with control characters replaced. */
void tug_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* From now on, a line that has been written is not written again: the checks of many replicas say
 * much the same. It is only for a process with one thread. */
void tug_note_each_once(void);

/* For a thread that repeats some work, whose notes are for no one. */
void tug_note_nothing_here(void);

#endif
