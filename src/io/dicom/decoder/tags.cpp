/* Tags' values, and where they put each slice. */
#include <gdcmCSAHeader.h>
#include <gdcmSequenceOfItems.h>
#include <iconv.h>

#include <algorithm>
#include <cmath>

#include "io/dicom/decoder/decoder.h"

static std::string bytes_of(const gdcm::ByteValue *value) {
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

static Numbers numbers_of(std::string text) {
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

static Numbers numbers_of(const DataSet &set, uint32_t tag) {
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

static DataSet item_of(const DataSet &set, uint32_t tag) {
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

static void move(vx_dicom_slice &slice, const double direction[3], double distance) {
    for (int r = 0; r < 3; r++)
        slice.position[r] += direction[r] * distance;
}

static Numbers normal_of(const vx_dicom_slice &slice) {
    const double *u = slice.axes[0], *v = slice.axes[1];
    return {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
}

/* Takes what `set` has, and returns whether that includes a position. */
static bool update_slice(vx_dicom_slice &slice, const DataSet &set) {
    const Numbers position = numbers_of(set, 0x00200032), axes = numbers_of(set, 0x00200037);
    require(position.empty() || position.size() == 3, "damaged: a position is not 3 numbers");
    require(axes.empty() || axes.size() == 6, "damaged: an orientation is not 6 numbers");
    std::copy(position.begin(), position.end(), slice.position);
    for (size_t n = 0; n < axes.size(); n++)
        slice.axes[n / 3][n % 3] = axes[n];
    /* Nominal scanned, imager, RT image and pixel spacing; each gives the rows' distance first. */
    for (const uint32_t tag : {0x00182010U, 0x00181164U, 0x30020011U, 0x00280030U})
        if (const Numbers spacing = numbers_of(set, tag); !spacing.empty() && spacing[0] != 0) {
            slice.spacing[0] = spacing.back();
            slice.spacing[1] = spacing[0];
        }
    /* Slice thickness, and spacing between slices. */
    for (const uint32_t tag : {0x00180050U, 0x00180088U})
        if (const double step = number_of(set, tag, 0); step != 0)
            slice.spacing[2] = step;
    slice.intercept = number_of(set, 0x00281052, slice.intercept);
    if (const double slope = number_of(set, 0x00281053, 0); slope != 0)
        slice.slope = slope;
    slice.time = binary_of(bytes_of(set, 0x00209128), slice.time);
    return !position.empty();
}

static bool update_from_groups(vx_dicom_slice &slice, const DataSet &groups) {
    bool placed = false;
    /* Pixel measures, position, orientation, value transformation and frame content. */
    for (const uint32_t tag : {0x00289110U, 0x00209113U, 0x00209116U, 0x00289145U, 0x00209111U})
        placed |= update_slice(slice, item_of(groups, tag));
    return placed;
}

static std::vector<vx_dicom_slice> mosaic_slices(const DataSet &set, vx_dicom_slice first,
                                                 vx_dicom_file &file) {
    gdcm::CSAHeader header;
    const gdcm::PrivateTag &tag = gdcm::CSAHeader::GetCSAImageHeaderInfoTag();
    const bool loaded =
        set.FindDataElement(tag) && header.LoadFromDataElement(set.GetDataElement(tag));
    const auto field = [&](const char *name) {
        std::string text = loaded && header.FindCSAElementByName(name)
                               ? bytes_of(header.GetCSAElementByName(name).GetByteValue())
                               : "";
        std::replace(text.begin(), text.end(), '\0', ' ');
        return numbers_of(text);
    };
    const Numbers count = field("NumberOfImagesInMosaic");
    const double tiles = count.empty() ? short_of(set, 0x0019100a) : count[0];
    require(tiles >= 1 && tiles <= 4096 && file.pictures == 1,
            "a Siemens mosaic that does not say how many slices it has; anonymisers remove that");
    file.tiles = static_cast<int32_t>(tiles);
    file.tiles_across = static_cast<int32_t>(std::ceil(std::sqrt(tiles)));
    Numbers normal = field("SliceNormalVector");
    if (normal.size() != 3) {
        normal = normal_of(first);
        copy_text(file.status.message,
                  "the mosaic has no slice normal; its slices may be reversed");
    }
    /* The position is the corner of the whole picture, centred on the first slice. */
    for (int a = 0; a < 2; a++) {
        const int32_t tile = file.picture_size[a] / file.tiles_across;
        require(tile * file.tiles_across == file.picture_size[a],
                "damaged: the mosaic does not divide into its slices");
        move(first, first.axes[a], first.spacing[a] * (file.picture_size[a] - tile) / 2);
    }
    std::vector<vx_dicom_slice> slices(static_cast<size_t>(file.tiles), first);
    for (size_t s = 0; s < slices.size(); s++)
        move(slices[s], normal.data(), std::abs(first.spacing[2]) * static_cast<double>(s));
    return slices;
}

std::vector<vx_dicom_slice> slices_of(const DataSet &set, vx_dicom_file &file) {
    vx_dicom_slice first = {{0, 0, 0}, {{1, 0, 0}, {0, 1, 0}}, {1, 1, 1}, 1, 0, 0, 0};
    first.time = integer_of(set, 0x00200100);
    first.echo = integer_of(set, 0x00180086);
    file.placed = update_slice(first, item_of(set, 0x00540022)); /* a SPECT detector */
    file.placed |= update_slice(first, set);
    const bool shares_position = update_from_groups(first, item_of(set, 0x52009229));
    file.placed |= shares_position;
    /* Some dose grids also have a rescale of 1, which must not hide their scaling. */
    if (const double dose_scaling = number_of(set, 0x3004000e, 0); dose_scaling != 0)
        first.slope = dose_scaling;
    const DataSet mapping = item_of(set, 0x00409096);
    if (first.slope == 1 && binary_of(bytes_of(mapping, 0x00409225), 1.0) != 1)
        copy_text(file.status.message, "its real-world value mapping is not applied");
    if (text_of(set, 0x00080008).find("MOSAIC") != std::string::npos)
        return mosaic_slices(set, first, file);

    std::vector<vx_dicom_slice> slices(static_cast<size_t>(file.pictures), first);
    const std::vector<DataSet> groups = items_of(set, 0x52009230);
    const Numbers offsets = numbers_of(set, 0x3004000c); /* of a dose grid's planes */
    require((groups.empty() || groups.size() >= slices.size()) &&
                (offsets.empty() || offsets.size() >= slices.size()),
            "damaged: the number of frames and the list of their positions disagree");
    const bool is_film =
        shares_position || !text_of(set, 0x00181063).empty() || !text_of(set, 0x00181065).empty();
    for (size_t s = 0; s < slices.size(); s++) {
        vx_dicom_slice &slice = slices[s];
        if (!groups.empty() && update_from_groups(slice, groups[s]))
            file.placed = true;
        else if (!offsets.empty())
            move(slice, normal_of(slice).data(), offsets[s] - offsets[0]);
        else if (!is_film)
            move(slice, normal_of(slice).data(), slice.spacing[2] * static_cast<double>(s));
    }
    return slices;
}
