/* Tags' values. */
#include <gdcmSequenceOfItems.h>
#include <iconv.h>

#include <algorithm>
#include <cmath>

#include "io/dicom/decoder/decoder.h"

std::string bytes_of(const gdcm::ByteValue *value) {
    return value && value->GetPointer() ? std::string(value->GetPointer(), value->GetLength()) : "";
}

std::string bytes_of(const DataSet &set, uint32_t tag) {
    return set.FindDataElement(Tag(tag)) ? bytes_of(set.GetDataElement(Tag(tag)).GetByteValue())
                                         : "";
}

std::string text_of(const DataSet &set, uint32_t tag) {
    std::string text = bytes_of(set, tag);
    text.erase(text.find_last_not_of(std::string(" \0", 2)) + 1);
    return text.erase(0, text.find_first_not_of(' '));
}

int32_t short_of(const DataSet &set, uint32_t tag, int absent) {
    return binary_of(bytes_of(set, tag), static_cast<uint16_t>(absent));
}

Numbers numbers_of(std::string text) {
    /* Some exporters write their locale's decimal comma. */
    std::replace(text.begin(), text.end(), ',', '.');
    Numbers numbers;
    for (const char *next = text.c_str(); *(next += strspn(next, " \\"));) {
        char *end;
        numbers.push_back(strtod(next, &end));
        require(end != next && std::isfinite(numbers.back()), "damaged: a tag holds no number");
        next = end;
    }
    return numbers;
}

Numbers numbers_of(const DataSet &set, uint32_t tag) {
    std::string text = text_of(set, tag);
    std::replace(text.begin(), text.end(), '\0', ' ');
    return numbers_of(text);
}

double number_of(const DataSet &set, uint32_t tag, double absent) {
    const Numbers numbers = numbers_of(set, tag);
    return numbers.empty() ? absent : numbers[0];
}

int32_t integer_of(const DataSet &set, uint32_t tag) {
    const long long value = strtoll(text_of(set, tag).c_str(), nullptr, 10);
    return static_cast<int32_t>(std::clamp<long long>(value, INT32_MIN, INT32_MAX));
}

std::vector<DataSet> items_of(const DataSet &set, uint32_t tag) {
    std::vector<DataSet> items;
    if (set.FindDataElement(Tag(tag)))
        if (const auto sequence = set.GetDataElement(Tag(tag)).GetValueAsSQ())
            for (auto item = sequence->Begin(); item != sequence->End(); ++item)
                items.push_back(item->GetNestedDataSet());
    return items;
}

DataSet item_of(const DataSet &set, uint32_t tag) {
    const std::vector<DataSet> items = items_of(set, tag);
    return items.empty() ? DataSet() : items[0];
}

std::string description_of(const DataSet &set) {
    std::string text = text_of(set, 0x0008103e).substr(0, 64);
    if (text_of(set, 0x00080005) != "ISO_IR 100")
        return text;
    static iconv_t from_latin = iconv_open("UTF-8", "ISO-8859-1");
    char converted[129] = "", *in = text.data(), *out = converted;
    size_t in_bytes = text.size(), out_bytes = sizeof converted - 1;
    iconv(from_latin, &in, &in_bytes, &out, &out_bytes);
    return converted;
}
