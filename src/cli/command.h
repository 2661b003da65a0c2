/* The subcommands of wireup. Each has a line in main.c's table. */
#ifndef WIREUP_CLI_COMMAND_H
#define WIREUP_CLI_COMMAND_H

#define EXIT_USAGE 2

/* Each gets the arguments from its own name on, and returns the exit status. */
int ping_main(int argc, char **argv);

#endif
