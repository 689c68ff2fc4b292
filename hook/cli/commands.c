#include "hook/cli/command.h"

extern const tug_command tug_attach_command, tug_run_command, tug_replay_command, tug_check_command;
extern const tug_command tug_list_command, tug_status_command, tug_set_command, tug_add_command,
    tug_remove_command, tug_pause_command, tug_resume_command, tug_detach_command;
extern const tug_command tug_select_command, tug_keygen_command, tug_import_command;
extern const tug_command tug_wrap_command, tug_unwrap_command, tug_join_command;
extern const tug_command tug_recenter_command, tug_convert_command;
extern const tug_command tug_plot_command, tug_pmf_command, tug_doctor_command, tug_watch_command;

const tug_command *const tug_commands[] = {
    &tug_attach_command,
    &tug_run_command,
    &tug_replay_command,
    &tug_check_command,
    &tug_watch_command,
    &tug_list_command,
    &tug_status_command,
    &tug_set_command,
    &tug_add_command,
    &tug_remove_command,
    &tug_pause_command,
    &tug_resume_command,
    &tug_detach_command,
    &tug_select_command,
    &tug_convert_command,
    &tug_wrap_command,
    &tug_unwrap_command,
    &tug_join_command,
    &tug_recenter_command,
    &tug_plot_command,
    &tug_pmf_command,
    &tug_keygen_command,
    &tug_doctor_command,
    &tug_import_command,
    NULL,
};
