/* The command is no library, so its parsers are compiled in here. */
#include <string.h>

#include "../../cli/batch/list.c" // NOLINT(bugprone-suspicious-include)
#include "../../cli/memory.c"     // NOLINT(bugprone-suspicious-include)
#include "../../cli/words.c"      // NOLINT(bugprone-suspicious-include)
#include "harness.h"

static void as_list(char *text, size_t size) {
    file_list list;
    if (list_parse(text, size, size % 2, &list)) {
        const char *name = list.names[list.input_column];
        REQUIRE(name && strcasecmp(name, "input") == 0);
        size_t letters = 0;
        for (size_t row = 0; row < list.row_count; row++)
            for (size_t column = 0; column < list.column_count; column++)
                letters += strlen(list_cell(&list, row, column));
        REQUIRE(letters >= list.row_count && letters <= size);
    } else {
        REQUIRE(strncmp(list.problem, "line ", 5) == 0);
    }
    list_release(&list);
}

static void as_step(char *text) {
    size_t room = strlen(text) + 1;
    char **words = allocate((room - 1) / 2 + 1, sizeof *words);
    for (int w = split_words(text, words) - 1; w >= 0; w--) {
        REQUIRE(strlen(words[w]) < room);
        room -= strlen(words[w]) + 1;
    }
    free(words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = allocate(size + 1, 1);
    as_list(memcpy(text, data, size), size);
    as_step(memcpy(text, data, size));
    free(text);
    return 0;
}
