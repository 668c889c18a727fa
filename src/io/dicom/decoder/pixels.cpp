/* How a file stores its pictures, and decoding them. */
#include <gdcmSequenceOfFragments.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "io/dicom/decoder/decoder.h"

using Colour = gdcm::PhotometricInterpretation;
using Syntax = gdcm::TransferSyntax;

constexpr uint32_t UNDEFINED_LENGTH = UINT32_MAX;

static uint64_t picture_values(const vx_dicom_file &file) {
    return uint64_t{1} * static_cast<uint32_t>(file.picture_size[0]) *
           static_cast<uint32_t>(file.picture_size[1]) * static_cast<uint32_t>(file.components);
}

static uint32_t word_at(std::istream &stream, uint64_t at) {
    uint32_t word = 0;
    stream.clear();
    stream.seekg(static_cast<std::streamoff>(at)).read(reinterpret_cast<char *>(&word), 4);
    return stream ? le32toh(word) : 0;
}

/* GDCM pads a cut file and reports success, so the lengths are checked here. */
static int32_t count_fragments(std::istream &stream, uint64_t at) {
    int32_t items = 0;
    for (; word_at(stream, at) == 0xe000fffe; items++)
        at += 8 + uint64_t{word_at(stream, at + 4)};
    require(word_at(stream, at) == 0xe0ddfffe, "truncated or damaged inside its compressed pixels");
    return items - 1; /* the first is a table of offsets */
}

static void describe_values(const DataSet &set, Opened &in) {
    static const voxcl_type integers[][2] = {
        {VOXCL_UINT8, VOXCL_INT8}, {VOXCL_UINT16, VOXCL_INT16}, {VOXCL_UINT32, VOXCL_INT32}};
    vx_dicom_file &file = in.file;
    const std::string colour = text_of(set, 0x00280004);
    const bool is_palette = colour == "PALETTE COLOR";
    const bool is_float =
        set.FindDataElement(Tag(FLOAT_DATA)) || set.FindDataElement(Tag(DOUBLE_DATA));
    in.allocated_bits = short_of(set, 0x00280100);
    const int32_t bits = is_palette ? binary_of(bytes_of(set, 0x00281101).erase(0, 4), uint16_t{8})
                                    : in.allocated_bits;
    file.components = is_palette ? 3 : short_of(set, 0x00280002, 1);
    file.bits = is_palette ? bits : short_of(set, 0x00280101, bits);
    require((is_float ? bits == 32 || bits == 64
                      : bits == 1 || bits == 8 || bits == 12 || bits == 16 || bits == 32) &&
                (file.components == 1 || file.components == 3),
            "its number of bits or samples per pixel is not supported", VOXCL_ERROR_UNSUPPORTED);
    file.type =
        is_float
            ? bits == 32 ? VOXCL_FLOAT32 : VOXCL_FLOAT64
            : integers[(bits > 8) + (bits > 16)][!is_palette && short_of(set, 0x00280103) == 1];
    in.picture_bytes = picture_values(file) * static_cast<uint64_t>((bits + 7) / 8);
    if (colour == "MONOCHROME1")
        warn(file, "MONOCHROME1: the values are kept, so low ones mean white");
    if (set.FindDataElement(Tag(0x00283000)) && !items_of(set, 0x00283000).empty())
        warn(file, "its modality look-up table is not applied");
}

static void check_pixels(const gdcm::Reader &reader, std::istream &stream, Opened &in) {
    const DataSet &set = reader.GetFile().GetDataSet();
    const Syntax &syntax = reader.GetFile().GetHeader().GetDataSetTransferSyntax();
    vx_dicom_file &file = in.file;
    const uint64_t bytes = in.picture_bytes * static_cast<uint64_t>(file.pictures);
    require(in.picture_bytes > 0 && in.picture_bytes <= VX_DICOM_LARGEST_PICTURE &&
                file.pictures > 0 && file.pictures <= VX_DICOM_MOST_SLICES &&
                bytes / VX_DICOM_BEST_RATIO <= in.file_bytes,
            "damaged: its sizes are 0, or too large for the file or for voxcl's limits");
    require(!(syntax == Syntax::RLELossless && file.components == 3 && in.allocated_bits > 8 &&
              short_of(set, 0x00280002) == 3) &&
                !(syntax == Syntax::ExplicitVRBigEndian && in.allocated_bits > 16),
            "GDCM misreads RLE colour of over 8 bits, and big-endian values of over 16",
            VOXCL_ERROR_UNSUPPORTED);
    if (syntax == Syntax::DeflatedExplicitVRLittleEndian || file.type >= VOXCL_FLOAT32)
        return;
    const char *const cut = "truncated: the file ends before its pixels do";
    require(stream.good(), cut);
    const uint64_t at = reader.GetStreamCurrentPosition();
    const uint32_t length = word_at(stream, at - 4);
    if (length == UNDEFINED_LENGTH) {
        file.divisible = count_fragments(stream, at) == file.pictures;
        return;
    }
    const bool little =
        syntax == Syntax::ImplicitVRLittleEndian || syntax == Syntax::ExplicitVRLittleEndian;
    const std::string colour = text_of(set, 0x00280004);
    const bool as_decoded =
        colour.rfind("MONOCHROME", 0) == 0 || (colour == "RGB" && !short_of(set, 0x00280006));
    const bool is_plain = as_decoded && in.allocated_bits % 8 == 0;
    require(!is_plain || at + bytes <= in.file_bytes, cut);
    require(!little || (at + length <= in.file_bytes && (!is_plain || length >= bytes)), cut);
    if (little && is_plain && short_of(set, 0x00280102, file.bits - 1) == file.bits - 1 &&
        word_at(stream, at - (syntax.IsImplicit() ? 8 : 12)) == 0x00107fe0) {
        file.plain_offset = static_cast<int64_t>(at);
        file.divisible = true;
    }
}

void describe(const char *path, Opened &in) {
    in = Opened();
    struct stat status = {};
    std::ifstream stream;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        stream.open(path, std::ios::binary);
    require(stream.is_open(), "cannot be opened as a file", VOXCL_ERROR_FILE);
    in.file_bytes = static_cast<uint64_t>(status.st_size);
    limit_work(in.file_bytes);
    gdcm::Reader reader;
    reader.SetStream(stream);
    require(reader.ReadUpToTag(Tag(PIXEL_DATA), {Tag(PIXEL_DATA)}),
            "truncated or damaged: GDCM cannot read its tags");
    const DataSet &set = reader.GetFile().GetDataSet();
    vx_dicom_file &file = in.file;
    copy_text(file.series_uid, text_of(set, 0x0020000e));
    copy_text(file.modality, text_of(set, 0x00080060));
    copy_text(file.description, description_of(set));
    file.localizer = text_of(set, 0x00080008).find("LOCALIZER") != std::string::npos;
    file.series_number = integer_of(set, 0x00200011);
    file.acquisition_number = integer_of(set, 0x00200012);
    file.instance_number = integer_of(set, 0x00200013);
    file.instance_hash = std::hash<std::string>()(text_of(set, 0x00080018));
    gdcm::MediaStorage storage;
    storage.SetFromFile(reader.GetFile());
    if (!set.FindDataElement(Tag(0x00280100))) {
        const char *name = gdcm::MediaStorage::GetMSString(storage);
        require(!name || !gdcm::MediaStorage::IsImage(storage) ||
                    storage == gdcm::MediaStorage::RTDoseStorage ||
                    storage == gdcm::MediaStorage::CSANonImageStorage || stream.good() ||
                    !file.modality[0] || set.FindDataElement(Tag(0x0040a040)) ||
                    set.FindDataElement(Tag(0x56000020)),
                "truncated: the file ends before its pixels begin");
        return;
    }
    file.picture_size[0] = short_of(set, 0x00280011);
    file.picture_size[1] = short_of(set, 0x00280010);
    file.pictures = text_of(set, 0x00280008).empty() ? 1 : integer_of(set, 0x00280008);
    file.tiles = file.tiles_across = 1;
    /* Frame time, else repetition time. */
    file.frame_milliseconds = number_of(set, 0x00181063, number_of(set, 0x00180080, 0));
    describe_values(set, in);
    check_pixels(reader, stream, in);
    in.slices = slices_of(set, file);
    in.path = path;
}

static void ybr_to_rgb(std::vector<char> &pixels) {
    for (size_t at = 0; at + 3 <= pixels.size(); at += 3) {
        auto *p = reinterpret_cast<uint8_t *>(&pixels[at]);
        const float y = p[0], b = static_cast<float>(p[1] - 128),
                    r = static_cast<float>(p[2] - 128);
        const float rgb[3] = {y + 1.402F * r, y - 0.344136F * b - 0.714136F * r, y + 1.772F * b};
        for (int c = 0; c < 3; c++)
            p[c] = static_cast<uint8_t>(std::lrint(std::clamp(rgb[c], 0.F, 255.F)));
    }
}

/* GDCM's own cuts 16-bit entries to the 8 bits of the indices. */
static std::vector<char> apply_palette(const Opened &in, const std::vector<char> &indices) {
    const DataSet &set = in.reader->GetFile().GetDataSet();
    const size_t count = picture_values(in.file) / 3, size = in.picture_bytes / 3 / count;
    const size_t index_size = indices.size() / count;
    const size_t entries = static_cast<size_t>((short_of(set, 0x00281101) + 0xffff) % 0x10000) + 1;
    const int32_t first = binary_of(bytes_of(set, 0x00281101).erase(0, 2), uint16_t{0});
    std::vector<char> rgb(in.picture_bytes);
    for (uint32_t c = 0; c < 3; c++) {
        const std::string table = bytes_of(set, 0x00281201 + c);
        const size_t stride = table.size() / entries;
        require(stride >= size && (index_size == 1 || index_size == 2),
                "its palette is segmented or damaged", VOXCL_ERROR_UNSUPPORTED);
        for (size_t v = 0; v < count; v++) {
            uint16_t index = 0;
            memcpy(&index, &indices[v * index_size], index_size);
            const size_t entry =
                std::min(static_cast<size_t>(std::max(index - first, 0)), entries - 1);
            memcpy(&rgb[(3 * v + c) * size], &table[entry * stride], size);
        }
    }
    return rgb;
}

static void to_rgb(const gdcm::Pixmap &image, const Opened &in, std::vector<char> &picture) {
    const Colour colour = image.GetPhotometricInterpretation();
    const size_t size = in.picture_bytes / picture_values(in.file);
    if (colour == Colour::PALETTE_COLOR) {
        picture = apply_palette(in, picture);
    } else if (image.GetPlanarConfiguration()) {
        const std::vector<char> planes = picture;
        const size_t plane = planes.size() / 3 / size;
        for (size_t v = 0; v < 3 * plane; v++)
            memcpy(&picture[(v % plane * 3 + v / plane) * size], &planes[v * size], size);
    }
    if (size == 1 && (colour == Colour::YBR_FULL || colour == Colour::YBR_FULL_422))
        ybr_to_rgb(picture);
    else
        require(colour == Colour::RGB || colour == Colour::PALETTE_COLOR ||
                    colour == Colour::YBR_RCT || colour == Colour::YBR_ICT,
                "its colour space is not supported", VOXCL_ERROR_UNSUPPORTED);
}

static std::vector<char> decode_with_gdcm(const gdcm::Pixmap &image) {
    std::vector<char> pixels(image.GetBufferLength());
    require(!pixels.empty() && image.GetBuffer(pixels.data()),
            "GDCM cannot decode its pixels: they are damaged, or in a syntax that it lacks");
    return pixels;
}

static std::vector<char> unpack_bits(const std::string &packed, size_t count) {
    require(packed.size() >= (count + 7) / 8, "truncated: it has too few pixels");
    std::vector<char> values(count);
    for (size_t v = 0; v < count; v++)
        values[v] = static_cast<char>(packed[v / 8] >> v % 8 & 1);
    return values;
}

static void load(Opened &in) {
    const size_t bytes = in.picture_bytes * static_cast<size_t>(in.file.pictures);
    auto reader = std::make_unique<gdcm::PixmapReader>();
    reader->SetFileName(in.path.c_str());
    const bool is_float = in.file.type >= VOXCL_FLOAT32;
    require(is_float ? reader->gdcm::Reader::Read()
                     : reader->Read(), // NOLINT(bugprone-parent-virtual-call)
            "GDCM cannot read it as an image: it is damaged, or in a syntax that GDCM lacks");
    const DataSet &set = reader->GetFile().GetDataSet();
    const gdcm::Pixmap &image = reader->GetPixmap();
    if (is_float) {
        const std::string values = bytes_of(set, FLOAT_DATA) + bytes_of(set, DOUBLE_DATA);
        require(values.size() == bytes, "truncated: it has too few pixels");
        in.decoded.assign(values.begin(), values.end());
    } else if (in.allocated_bits == 1) {
        in.decoded = unpack_bits(bytes_of(set, PIXEL_DATA), bytes);
    } else if (!in.file.divisible || in.file.pictures == 1) {
        const gdcm::ByteValue *plain = image.GetDataElement().GetByteValue();
        require(!plain || in.file.components > 1 ||
                    plain->GetLength() >= bytes / static_cast<size_t>((in.allocated_bits + 7) / 8) *
                                              static_cast<size_t>(in.allocated_bits) / 8,
                "truncated: it has too few pixels");
        in.decoded = decode_with_gdcm(image);
    }
    in.reader = std::move(reader);
}

std::vector<char> decode(const vx_dicom_request &request, Opened &in, int32_t &bits) {
    if (in.path != request.path)
        describe(request.path, in);
    require(request.picture < in.file.pictures, "it changed while it was read");
    const size_t pictures = static_cast<size_t>(in.file.pictures);
    const size_t index = static_cast<size_t>(request.picture);
    limit_work(in.file_bytes + in.picture_bytes * (in.file.divisible ? 1 : pictures));
    if (!in.reader)
        load(in);
    gdcm::Pixmap image = in.reader->GetPixmap();
    std::vector<char> picture;
    if (in.decoded.empty()) {
        const gdcm::SequenceOfFragments *all = image.GetDataElement().GetSequenceOfFragments();
        require(all && index < all->GetNumberOfFragments(), "damaged: a frame is missing");
        const gdcm::SmartPointer<gdcm::SequenceOfFragments> one = new gdcm::SequenceOfFragments;
        one->AddFragment(all->GetFragment(index));
        gdcm::DataElement element{Tag(PIXEL_DATA)};
        element.SetValue(*one);
        element.SetVLToUndefined();
        image.SetDataElement(element);
        if (image.GetNumberOfDimensions() == 3)
            image.SetDimension(2, 1);
        image.SetNumberOfDimensions(2);
        picture = decode_with_gdcm(image);
    } else {
        const size_t bytes = in.decoded.size() / pictures;
        picture.assign(&in.decoded[index * bytes], &in.decoded[index * bytes] + bytes);
    }
    if (in.file.components == 3)
        to_rgb(image, in, picture);
    require(picture.size() == in.picture_bytes,
            "damaged: its pixels and its tags disagree in size");
    const bool from_tags = in.file.components == 3 || in.file.type >= VOXCL_FLOAT32;
    bits = from_tags ? 0 : image.GetPixelFormat().GetBitsStored();
    return picture;
}
