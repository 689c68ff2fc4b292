/* A tool of the build: writes the man page and the Bash completion from the command tables. */
#include "hook/cli/command.h"

#include <stdio.h>
#include <string.h>

static void write_roff(FILE *to, const char *before, const char *text, const char *after) {
  fprintf(to, "%s\\&", before);
  for (const char *c = text; *c; c++)
    fprintf(to, *c == '-' ? "\\-" : *c == '\\' ? "\\e" : *c == '\'' ? "\\(aq" : "%c", *c);
  fputs(after, to);
}

static void write_section(FILE *to, const tug_command *command) {
  write_roff(to, ".SS mdtug ", command->name, command->flags->name ? " [FLAGS]" : "");
  write_roff(to, " ", command->operand ? command->operand : "", "\n");
  write_roff(to, "", command->summary, "\n");
  for (const tug_flag *flag = command->flags; flag->name; flag++) {
    fputs(".TP\n", to);
    if (flag->letter)
      fprintf(to, "\\fB\\-%c\\fR, ", flag->letter);
    write_roff(to, "\\fB\\-\\-", flag->name, "\\fR");
    write_roff(to, " \\fI", flag->value ? flag->value : "", "\\fR\n");
    write_roff(to, "", flag->help, flag->required ? " (required)\n" : "\n");
  }
}

static void write_page(FILE *to) {
  fputs(".TH MDTUG 1 \"\" \"mdtug " TUG_VERSION "\"\n"
        ".SH NAME\nmdtug \\- steer, wrap and stream a running molecular dynamics simulation\n"
        ".SH SYNOPSIS\n.B mdtug\n.I COMMAND\n.RI [ FLAGS \"] [\" OPERANDS ]\n"
        ".br\n.BR \"mdtug \\-\\-help\" \" | \" \\-\\-version\n"
        ".SH DESCRIPTION\nmdtug runs beside a simulation whose engine carries its hook, and does "
        "what a YAML config asks.\nUnits are angstrom, kcal/mol and amu.\n"
        "Results go to stdout, and messages to stderr.\n"
        ".SH COMMANDS\n",
        to);
  for (const tug_command *const *command = tug_commands; *command; command++)
    write_section(to, *command);
  fputs(".SH ENVIRONMENT\n"
        ".TP\n.B MDTUG_RUNTIME_DIR\nWhere engine and sidecar meet; /dev/shm/mdtug\\-UID if unset.\n"
        ".TP\n.B MDTUG_SIMULATION, MDTUG_WAIT\nSet by mdtug run for the engine's hook: the "
        "simulation's "
        "name, and the seconds that it waits for a sidecar.\n"
        ".TP\n.B PLUMED_KERNEL\nThe library that the plumed client loads.\n"
        ".TP\n.B TMPDIR\nWhere an input that gzip compressed is unpacked; /tmp by default.\n"
        ".SH EXIT STATUS\n0 for success, 1 for a failure at run time, 2 for bad usage or input.\n"
        "mdtug run gives the engine's, unless the fault is mdtug's.\n"
        ".SH SEE ALSO\nThe manual in share/doc/mdtug/docs, and every key of a config in "
        "share/doc/mdtug/conf/reference.yaml, under the installation's prefix.\n",
        to);
}

typedef enum flag_kind { ANY, TAKES_FILE, TAKES_OTHER } flag_kind;

static void write_flags(FILE *to, const char *name, const tug_command *command, flag_kind kind) {
  fprintf(to, " %s='", name);
  for (const tug_flag *flag = command->flags; flag->name; flag++) {
    if (kind != ANY &&
        (!flag->value || (strncmp(flag->value, "FILE", 4) == 0) != (kind == TAKES_FILE)))
      continue;
    fprintf(to, " --%s", flag->name);
    if (flag->letter && kind != ANY)
      fprintf(to, " -%c", flag->letter);
  }
  fputs(" '", to);
}

/* With no reply, Bash completes file names. */
static void write_completion(FILE *to) {
  fputs("# Bash completion for mdtug\n_mdtug() {\n"
        "  local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD - 1]}\n"
        "  local flags='' files='' values='' operand='' choices=''\n"
        "  case ${COMP_WORDS[1]} in\n",
        to);
  for (const tug_command *const *command = tug_commands; *command; command++) {
    fprintf(to, "  %s) operand='%s'", (*command)->name,
            (*command)->operand ? (*command)->operand : "");
    write_flags(to, "flags", *command, ANY);
    write_flags(to, "files", *command, TAKES_FILE);
    write_flags(to, "values", *command, TAKES_OTHER);
    fputs(" ;;\n", to);
  }
  fputs("  esac\n  COMPREPLY=()\n  if ((COMP_CWORD == 1)); then\n    choices='--help --version",
        to);
  for (const tug_command *const *command = tug_commands; *command; command++)
    fprintf(to, " %s", (*command)->name);
  fputs("'\n"
        "  elif [[ $files == *\" $last \"* ]]; then\n    return\n"
        "  elif [[ $values == *\" $last \"* ]]; then\n    compopt +o default 2>/dev/null\n"
        "  elif [[ $word == -* || -z $operand ]]; then\n    choices=\"--help $flags\"\n"
        "  elif [[ $operand == '[NAME]' || ($operand == NAME* && $COMP_CWORD == 2) ]]; then\n"
        "    choices=$(\"$1\" list 2>/dev/null | sed '1d; s/ .*//')\n"
        "  fi\n"
        "  mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
        "}\ncomplete -o default -F _mdtug mdtug\n",
        to);
}

static bool write_file(const char *path, void (*write)(FILE *)) {
  FILE *file = fopen(path, "w");
  if (file)
    write(file);
  if (file && fclose(file) == 0)
    return true;
  perror(path);
  return false;
}

int main(int argc, char **argv) {
  return argc == 3 && write_file(argv[1], write_page) && write_file(argv[2], write_completion) ? 0
                                                                                               : 1;
}
