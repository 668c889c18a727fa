/* Chemical formulas. xraylib's own parser sets the locale of the whole process. */
#include <math.h>
#include <string.h>
#include <xraylib.h>

#include "base/text.h"
#include "model/material.h"

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"

enum {
    LONGEST_FORMULA = 255,
    DEEPEST_BRACKET = 8
};

/* Of the symbol in the first one or two letters, whatever their case; or 0. */
static int element_at(const char *text, size_t letters) {
    if (strspn(text, UPPER LOWER) < letters)
        return 0;
    const char symbol[3] = {(char)(text[0] & ~0x20), (char)(letters > 1 ? text[1] | 0x20 : 0)};
    const int number = SymbolToAtomicNumber(symbol, NULL);
    return number <= VX_HEAVIEST_ELEMENT ? number : 0;
}

static double read_amount(const char **text) {
    char digits[LONGEST_FORMULA + 1], *end;
    vx_format(digits, sizeof digits, "%.*s", (int)strspn(*text, "0123456789."), *text);
    const double amount = vx_strtod(digits, &end);
    *text += end - digits;
    /* A leading zero is a slip for the letter O, as in C02. */
    return end == digits ? 1 : digits[0] == '0' && digits[1] != '.' ? NAN : amount;
}

/* Adds up each element's mass. Without `has_case`, each letter is an element, and two that could
 * also be one symbol are refused. */
static bool add_masses(const char *text, bool has_case, double masses[][VX_HEAVIEST_ELEMENT + 1]) {
    int depth = 0;
    while (*text) {
        if (*text == '(' && depth < DEEPEST_BRACKET) {
            text++;
            depth++;
        } else if (*text == ')' && depth > 0) {
            text++;
            const double amount = read_amount(&text);
            for (int z = 1; z <= VX_HEAVIEST_ELEMENT; z++) {
                masses[depth - 1][z] += amount * masses[depth][z];
                masses[depth][z] = 0;
            }
            depth--;
        } else {
            const size_t letters = has_case && strspn(text + 1, LOWER) ? 2 : 1;
            const int z = element_at(text, letters);
            if (!z || (has_case ? !strchr(UPPER, *text) : element_at(text, 2) != 0))
                return false;
            text += letters;
            masses[depth][z] += read_amount(&text) * AtomicWeight(z, NULL);
        }
    }
    return depth == 0;
}

bool vx_formula_parse(const char *text, vx_material *material) {
    *material = (vx_material){0};
    const size_t length = strlen(text);
    const int alone = length == 1 || length == 2 ? element_at(text, length) : 0;
    if (alone) {
        material->fractions[alone] = 1;
        material->density = ElementDensity(alone, NULL);
        /* CO, co and the like may be two elements as well. */
        return length == 1 || (strchr(UPPER, text[0]) && strchr(LOWER, text[1])) ||
               !element_at(text, 1) || !element_at(text + 1, 1);
    }
    /* A word in lower case, such as "chip", is more likely an unknown name than a formula. */
    const bool has_case = strpbrk(text, UPPER) || !strpbrk(text, "0123456789");
    double masses[DEEPEST_BRACKET + 1][VX_HEAVIEST_ELEMENT + 1] = {0}, total = 0;
    if (length > LONGEST_FORMULA || !add_masses(text, has_case, masses))
        return false;
    for (int z = 1; z <= VX_HEAVIEST_ELEMENT; z++)
        total += masses[0][z];
    if (!(total > 0 && isfinite(total)))
        return false;
    for (int z = 1; z <= VX_HEAVIEST_ELEMENT; z++)
        material->fractions[z] = masses[0][z] / total;
    return true;
}
