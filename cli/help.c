#include <string.h>

#include "cli.h"

enum {
    HELP_COLUMN = 24,
    LINE_WIDTH = 100
};

void print_overview(FILE *out) {
    fputs("Usage: voxcl COMMAND [INPUT [OUTPUT]] [flags]\n\nCommands:\n", out);
    command cmd;
    flag storage[MOST_FLAGS];
    for (size_t c = 0; command_at(c, &cmd, storage); c++)
        fprintf(out, "  %-14s%s\n", cmd.name, cmd.summary);
    fputs(
        "\n`voxcl COMMAND --help` lists a command's flags; `voxcl --version` gives the version.\n",
        out);
}

static void print_choices(const char *const *choices) {
    int column = LINE_WIDTH;
    for (size_t c = 0; choices && choices[c]; c++) {
        if (column + (int)strlen(choices[c]) + 2 > LINE_WIDTH)
            column = printf("\n%*s%s", HELP_COLUMN - 1, "", c ? "" : " one of:") - 1;
        column += printf(" %s%s", choices[c], choices[c + 1] ? "," : "");
    }
}

void print_help(const command *cmd) {
    printf("Usage: voxcl %s%s%s [flags]\n\n%s.\n", cmd->name, cmd->operands[0] ? " " : "",
           cmd->operands, cmd->summary);
    if (cmd->help)
        printf("%s\n", cmd->help);
    puts("\nFlags:");
    flag all[MOST_FLAGS];
    for (size_t f = 0, count = flags_of(cmd, all); f < count; f++) {
        const int used = printf("  --%s %s", all[f].name, all[f].value ? all[f].value : "");
        printf("%*s%s", used < HELP_COLUMN ? HELP_COLUMN - used : 1, "", all[f].help);
        print_choices(all[f].choices);
        putchar('\n');
    }
}
