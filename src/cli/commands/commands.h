/* The subcommands, each defined in the file of its name. Constant. */
#pragma once

#include "cli/commands/command.h"

extern const struct command run_command;
extern const struct command doctor_command;
extern const struct command report_command;
extern const struct command top_command;
extern const struct command check_command;
extern const struct command diff_command;
