#include <ctype.h>
#include <string.h>

#include "batch/list.h"

/* Returns what follows the word and its blank, or NULL if the word does not end. */
static char *unquote_word(char *from) {
    char *to = from, quote = 0;
    for (; *from && (quote || !isspace((unsigned char)*from)); from++) {
        if (*from == quote) {
            quote = 0;
        } else if (!quote && (*from == '"' || *from == '\'')) {
            quote = *from;
        } else {
            if (*from == '\\' && quote != '\'' && (!quote || strchr("\"\\", from[1])) && !*++from)
                return NULL;
            *to++ = *from;
        }
    }
    char *rest = from + (*from != '\0');
    *to = '\0';
    return quote ? NULL : rest;
}

int split_words(char *text, char **words) {
    for (int count = 0; text; count++) {
        while (isspace((unsigned char)*text))
            text++;
        if (!*text)
            return count;
        words[count] = text;
        text = unquote_word(text);
    }
    return -1;
}
