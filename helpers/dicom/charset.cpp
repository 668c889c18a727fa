/* DICOM's character sets (PS3.3 C.12.1.1.2), and the limits of its strings. */
#include <iconv.h>

#include <algorithm>

#include "segments.h"

struct CharacterSet {
    const char *term;   /* the end of its name in Specific Character Set */
    const char *escape; /* that switches to it in ISO 2022 */
    const char *name;   /* iconv's */
};

constexpr CharacterSet SETS[] = {{" 100", "-A", "ISO-8859-1"}, {" 101", "-B", "ISO-8859-2"},
                                 {" 109", "-C", "ISO-8859-3"}, {" 110", "-D", "ISO-8859-4"},
                                 {" 144", "-L", "ISO-8859-5"}, {" 127", "-G", "ISO-8859-6"},
                                 {" 126", "-F", "ISO-8859-7"}, {" 138", "-H", "ISO-8859-8"},
                                 {" 148", "-M", "ISO-8859-9"}, {" 203", "-b", "ISO-8859-15"},
                                 {" 166", "-T", "TIS-620"},    {" 13", ")I", "CP932"},
                                 {" 149", "$)C", "EUC-KR"},    {" 58", "$)A", "GB2312"},
                                 {" 87", "$B", "ISO-2022-JP"}, {" 159", "$(D", "ISO-2022-JP-2"},
                                 {"GB18030", "", "GB18030"},   {"GBK", "", "GBK"},
                                 {" 192", "", "UTF-8"}};

/* What cannot be converted becomes a question mark. */
static std::string convert(std::string text, const char *name) {
    iconv_t converter = iconv_open("UTF-8", name);
    require(reinterpret_cast<intptr_t>(converter) != -1, "this system lacks its character set",
            VOXCL_ERROR_UNSUPPORTED);
    std::string converted(4 * text.size(), '\0');
    char *in = text.data(), *out = converted.data();
    size_t in_bytes = text.size(), out_bytes = converted.size();
    for (; iconv(converter, &in, &in_bytes, &out, &out_bytes) == SIZE_MAX; in++, in_bytes--) {
        *out++ = '?';
        out_bytes--;
    }
    iconv_close(converter);
    return converted.erase(converted.size() - out_bytes);
}

std::string to_utf8(const std::string &text, const std::string &character_set) {
    const std::string first = character_set.substr(0, character_set.find('\\')) + '\\';
    const char *usual = "ISO-8859-1"; /* which pydicom writes without declaring it */
    for (const CharacterSet &set : SETS)
        if (first.find(set.term + std::string("\\")) != std::string::npos)
            usual = set.name;
    std::string converted;
    for (size_t at = 0, end; at < text.size(); at = end) {
        end = std::min(text.find('\33', at + 1), text.size());
        std::string run = text.substr(at, end - at);
        const char *name = usual;
        if (run[0] == '\33') {
            size_t escape = 2; /* back to ASCII */
            for (const CharacterSet &set : SETS)
                if (set.escape[0] && run.compare(1, strlen(set.escape), set.escape) == 0) {
                    name = set.name;
                    escape = strlen(set.escape);
                }
            if (strncmp(name, "ISO-2022", strlen("ISO-2022")) != 0)
                run.erase(0, 1 + escape);
        }
        converted += convert(run, name);
    }
    return converted;
}

std::string cut_utf8(const std::string &text, size_t most_bytes) {
    while (most_bytes > 0 && most_bytes < text.size() && (text[most_bytes] & 0xc0) == 0x80)
        most_bytes--;
    return text.substr(0, most_bytes);
}

std::string long_string(const std::string &text, size_t most_bytes) {
    std::string value = text;
    for (char &letter : value)
        if (letter == '\\')
            letter = '/';
        else if (static_cast<unsigned char>(letter) < ' ' || letter == '\177')
            letter = ' ';
    value = cut_utf8(convert(value.erase(0, value.find_first_not_of(' ')), "UTF-8"), most_bytes);
    return value.erase(value.find_last_not_of(' ') + 1);
}
