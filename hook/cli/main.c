#include "hook/base/error.h"
#include "hook/cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void print_usage(FILE *to) {
  fputs("usage: mdtug COMMAND [FLAGS]\n\n", to);
  for (const tug_command *const *command = tug_commands; *command; command++)
    fprintf(to, "  %-10s %s\n", (*command)->name, (*command)->summary);
  fputs("\n'mdtug COMMAND --help' lists a command's flags.\n", to);
}

static tug_status run(const tug_command *command, int argc, char **argv, tug_error *error) {
  tug_arguments arguments;
  bool help = false;
  tug_status status = tug_arguments_parse(command, argc, argv, &arguments, &help, error);
  arguments.line = argv - 1;
  if (status != TUG_OK) {
    tug_error cause = *error;
    return TUG_FAIL(error, status, "%s; see 'mdtug %s --help'", cause.message, command->name);
  }
  if (help)
    tug_command_print_help(command);
  else
    TUG_TRY(command->run(&arguments, error));
  if (fflush(stdout) != 0 || ferror(stdout))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write to stdout: %s", strerror(errno));
  return TUG_OK;
}

static tug_status dispatch(int argc, char **argv, tug_error *error) {
  if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0) {
    print_usage(stdout);
    return TUG_OK;
  }
  if (strcmp(argv[0], "--version") == 0) {
    printf("mdtug %s (%s)\n", TUG_VERSION, TUG_CUDA ? "CPU and CUDA" : "CPU only");
    return TUG_OK;
  }
  for (const tug_command *const *command = tug_commands; *command; command++)
    if (strcmp(argv[0], (*command)->name) == 0)
      return run(*command, argc, argv, error);
  return TUG_FAIL(error, TUG_ERROR_INPUT, "unknown command '%s'; see 'mdtug --help'", argv[0]);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_usage(stderr);
    return 2;
  }
  tug_error error = {""};
  return tug_command_finish(dispatch(argc - 1, argv + 1, &error), &error);
}
