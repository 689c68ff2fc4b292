/* A subcommand of mdtug. A new one is one file and one line in commands.c's table. */
#ifndef TUG_CLI_COMMAND_H
#define TUG_CLI_COMMAND_H

#include <mdtug/base.h>

#include <stdbool.h>

/* One flag, which takes a value unless it is a switch. */
typedef struct tug_flag {
  const char *name;  /* without the dashes; NULL ends a table */
  char letter;       /* the short form, or 0 */
  const char *value; /* what the help calls the value; NULL for a switch; "A..." may be repeated */
  const char *help;
  bool required;
} tug_flag;

enum { TUG_MAX_FLAGS = 32, TUG_MAX_REPEATS = 256, TUG_MAX_FILES = 4096 };

typedef struct tug_command tug_command;

typedef struct tug_arguments {
  const tug_command *command;
  char *const *line;   /* all of it, from the program's name on */
  const char *operand; /* the first, or NULL */
  char *const *operands;
  int operand_count;
  char *const *rest; /* the words after "--", if the command takes another command there */
  const char *values[TUG_MAX_FLAGS];    /* in the order of the command's flags */
  const char *repeats[TUG_MAX_REPEATS]; /* each value of the command's one repeatable flag */
  int repeat_count;
  const char *files[TUG_MAX_FILES]; /* of its one flag that takes "FILE...": the words after it */
  int file_count;
} tug_arguments;

struct tug_command {
  const char *name, *summary;
  /* What the operands are called, or NULL. As in the help, "[A]" may be left out and "B..."
   * repeats. What follows " -- " is another command, which is not parsed. */
  const char *operand;
  const tug_flag *flags;
  tug_status (*run)(const tug_arguments *arguments, tug_error *error);
};

/* Ends with NULL. */
extern const tug_command *const tug_commands[];

/* Sets `help` instead if the user asked for it. */
tug_status tug_arguments_parse(const tug_command *command, int argc, char **argv,
                               tug_arguments *arguments, bool *help, tug_error *error);
void tug_command_print_help(const tug_command *command);

/* Reports a failure, and gives the exit status. */
int tug_command_finish(tug_status status, const tug_error *error);

/* A flag's value: NULL if it was not given, "" for a switch that was. */
const char *tug_argument(const tug_arguments *arguments, const char *name);

/* These leave `value` alone if the flag was not given. */
tug_status tug_argument_integer(const tug_arguments *arguments, const char *name, int64_t least,
                                int64_t *value, tug_error *error);
tug_status tug_argument_choice(const tug_arguments *arguments, const char *name,
                               const char *const *choices, int *value, tug_error *error);

#endif
