#include "cli.h"
#include "command_list.h"

/* The build sets EACH_COMMAND from the files in commands/: name.c defines name_command. */
#define DECLARE(name) extern const command name##_command;
#define POINT_TO(name) &name##_command,

EACH_COMMAND(DECLARE)

static const command *const fixed[] = {EACH_COMMAND(POINT_TO)};

bool command_at(size_t index, command *found, command_texts *storage) {
    if (index < COUNT(fixed)) {
        *found = *fixed[index];
        return true;
    }
    const voxcl_operation *op = voxcl_operation_at(index - COUNT(fixed));
    if (op)
        *found = operation_command(op, storage);
    return op != NULL;
}
