/* What the subcommands of wireup share. Each has a line in main.c's table. */
#ifndef WIREUP_CLI_COMMAND_H
#define WIREUP_CLI_COMMAND_H

#define EXIT_USAGE 2

#endif
