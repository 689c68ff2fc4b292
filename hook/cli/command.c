#include "hook/cli/command.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/base/text.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_LONG_CODE = 256 };

static int flag_code(const tug_command *command, int index) {
  return command->flags[index].letter ? command->flags[index].letter : FIRST_LONG_CODE + index;
}

static tug_status check_complete(const tug_arguments *arguments, tug_error *error) {
  const tug_command *command = arguments->command;
  const char *word = command->operand ? command->operand : "";
  int most = 0;
  bool repeats = false;
  for (; *word && *word != '-'; word += strspn(word, " ")) {
    size_t length = strcspn(word, " ");
    if (most++ >= arguments->operand_count && *word != '[')
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%.*s is missing", (int)length, word);
    repeats |= memmem(word, length, "...", 3) != NULL;
    word += length;
  }
  if (arguments->operand_count > most && !repeats)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "unexpected '%s' (quote a value that has blanks)",
                    arguments->operands[most]);
  for (int i = 0; command->flags[i].name; i++)
    if (command->flags[i].required && !arguments->values[i])
      return TUG_FAIL(error, TUG_ERROR_INPUT, "--%s %s is missing", command->flags[i].name,
                      command->flags[i].value);
  return TUG_OK;
}

static bool takes_files(const tug_flag *flag) {
  return flag->value && strcmp(flag->value, "FILE...") == 0;
}

static tug_status keep_value(tug_arguments *arguments, int index, const char *value,
                             tug_error *error) {
  const tug_flag *flag = &arguments->command->flags[index];
  bool repeats = flag->value && strstr(flag->value, "...");
  if (takes_files(flag)) {
    if (arguments->file_count == TUG_MAX_FILES)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "--%s has more than %d files", flag->name,
                      TUG_MAX_FILES);
    arguments->files[arguments->file_count++] = value;
    arguments->values[index] = arguments->files[0];
    return TUG_OK;
  }
  if (arguments->values[index] && !repeats)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--%s is given twice", flag->name);
  if (repeats && arguments->repeat_count == TUG_MAX_REPEATS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--%s is given more than %d times", flag->name,
                    TUG_MAX_REPEATS);
  if (repeats)
    arguments->repeats[arguments->repeat_count++] = value;
  arguments->values[index] = flag->value ? value : "";
  return TUG_OK;
}

/* Comes before the flags are read, since the other command's would be taken for ours. */
static tug_status split_off_rest(int *argc, char **argv, tug_arguments *arguments,
                                 tug_error *error) {
  const char *operand = arguments->command->operand,
             *form = operand ? strstr(operand, " -- ") : NULL;
  for (int i = 1; form && i < *argc; i++) {
    bool help = strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0;
    if (help || (strcmp(argv[i], "--") == 0 && i + 1 < *argc)) {
      arguments->rest = argv + i + 1;
      *argc = i + help;
      return TUG_OK;
    }
  }
  return form ? TUG_FAIL(error, TUG_ERROR_INPUT, "'%s' is missing", form + 1) : TUG_OK;
}

tug_status tug_arguments_parse(const tug_command *command, int argc, char **argv,
                               tug_arguments *arguments, bool *help, tug_error *error) {
  struct option options[TUG_MAX_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
  char letters[2 * TUG_MAX_FLAGS + 3] = ":h", *letter = letters + 2;
  for (int i = 0; command->flags[i].name; i++) {
    const tug_flag *flag = &command->flags[i];
    options[i + 1] = (struct option){flag->name, flag->value ? required_argument : no_argument,
                                     NULL, flag_code(command, i)};
    if (flag->letter)
      *letter++ = flag->letter;
    if (flag->letter && flag->value)
      *letter++ = ':';
  }
  *arguments = (tug_arguments){.command = command};
  TUG_TRY(split_off_rest(&argc, argv, arguments, error));
  for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
    if (code == 'h') {
      *help = true;
      return TUG_OK;
    }
    if (code == ':')
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s needs a value", argv[optind - 1]);
    if (code == '?' && optopt > 0 && optopt < FIRST_LONG_CODE)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "unknown flag -%c", optopt);
    if (code == '?')
      return TUG_FAIL(error, TUG_ERROR_INPUT, "unknown flag %s", argv[optind - 1]);
    for (int i = 0; command->flags[i].name; i++)
      if (code == flag_code(command, i)) {
        TUG_TRY(keep_value(arguments, i, optarg, error));
        /* With operands, further words could be either, so the flag is given again instead. */
        while (takes_files(&command->flags[i]) && !command->operand && optind < argc &&
               *argv[optind] != '-')
          TUG_TRY(keep_value(arguments, i, argv[optind++], error));
      }
  }
  arguments->operands = argv + optind;
  arguments->operand_count = argc - optind;
  arguments->operand = argv[optind];
  return check_complete(arguments, error);
}

void tug_command_print_help(const tug_command *command) {
  printf("usage: mdtug %s [FLAGS] %s\n\n%s\n\n", command->name,
         command->operand ? command->operand : "", command->summary);
  for (const tug_flag *flag = command->flags; flag->name; flag++) {
    char form[80], letter[] = {'-', flag->letter, ',', 0};
    snprintf(form, sizeof form, "%3s --%s %s", flag->letter ? letter : "", flag->name,
             flag->value ? flag->value : "");
    printf("  %-30s %s%s\n", form, flag->help, flag->required ? " (required)" : "");
  }
}

int tug_command_finish(tug_status status, const tug_error *error) {
  if (status == TUG_OK)
    return 0;
  tug_note("error: %s", error->message);
  return status == TUG_ERROR_INPUT ? 2 : 1;
}

const char *tug_argument(const tug_arguments *arguments, const char *name) {
  for (int i = 0; arguments->command->flags[i].name; i++)
    if (strcmp(arguments->command->flags[i].name, name) == 0)
      return arguments->values[i];
  return NULL;
}

tug_status tug_argument_integer(const tug_arguments *arguments, const char *name, int64_t least,
                                int64_t *value, tug_error *error) {
  const char *text = tug_argument(arguments, name);
  if (!text)
    return TUG_OK;
  tug_status status = tug_parse_integer(text, value, error);
  if (status == TUG_OK && *value < least)
    status = TUG_FAIL(error, TUG_ERROR_INPUT, "%s is less than %" PRId64, text, least);
  if (status != TUG_OK)
    tug_error_prefix(error, "--%s", name);
  return status;
}

tug_status tug_argument_choice(const tug_arguments *arguments, const char *name,
                               const char *const *choices, int *value, tug_error *error) {
  const char *text = tug_argument(arguments, name);
  tug_status status = text ? tug_parse_choice(text, choices, value, error) : TUG_OK;
  if (status != TUG_OK)
    tug_error_prefix(error, "--%s", name);
  return status;
}
