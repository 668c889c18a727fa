/* Decodes a file's pictures. */
#include <gdcmSequenceOfFragments.h>

#include <algorithm>

#include "decoder.h"

constexpr char TOO_FEW[] = "truncated: it has too few pixels";

static std::vector<char> decode_with_gdcm(const gdcm::Pixmap &image, const Opened &in) {
    std::vector<char> pixels(image.GetBufferLength());
    if (pixels.empty() || !image.GetBuffer(pixels.data()))
        throw Refusal{VOXCL_ERROR_FORMAT,
                      "GDCM cannot decode its pixels from " + name_of_syntax(in.syntax)};
    return pixels;
}

/* Pictures follow each other with no padding. */
static std::vector<char> unpack_bits(const gdcm::ByteValue &packed, size_t index, size_t count) {
    require(packed.GetLength() >= ((index + 1) * count + 7) / 8, TOO_FEW);
    const char *bytes = packed.GetPointer();
    std::vector<char> values(count);
    for (size_t v = 0, bit = index * count; v < count; v++, bit++)
        values[v] = static_cast<char>(bytes[bit / 8] >> bit % 8 & 1);
    return values;
}

template <typename T> static void shift_down(std::vector<char> &picture, int32_t shift) {
    for (size_t at = 0; at < picture.size(); at += sizeof(T)) {
        T value;
        memcpy(&value, &picture[at], sizeof value);
        value = static_cast<T>(value >> shift);
        memcpy(&picture[at], &value, sizeof value);
    }
}

/* GDCM's reader of images knows no floats, compressed bits or label maps, and masks a shifted value
 * away. It is told of whole bytes instead. */
static bool is_beyond_gdcm(const Opened &in) {
    return in.file.type >= VOXCL_FLOAT32 || in.allocated_bits == 1 || in.shift > 0 ||
           (in.file.kind == VX_DICOM_SEG && in.file.components == 1);
}

static void describe_whole_bytes(gdcm::Pixmap &image, const gdcm::File &stored, const Opened &in) {
    const DataSet &set = stored.GetDataSet();
    const Tag tag(in.file.type == VOXCL_FLOAT32   ? FLOAT_DATA
                  : in.file.type == VOXCL_FLOAT64 ? DOUBLE_DATA
                                                  : PIXEL_DATA);
    require(set.FindDataElement(tag), TOO_FEW);
    image.SetNumberOfDimensions(3);
    for (unsigned a = 0; a < 3; a++)
        image.SetDimension(
            a, static_cast<unsigned>(a < 2 ? in.file.picture_size[a] : in.file.pictures));
    const auto bits = static_cast<unsigned short>(std::max(in.allocated_bits, 8));
    image.SetPixelFormat(gdcm::PixelFormat(1, bits, bits, static_cast<unsigned short>(bits - 1)));
    image.SetPhotometricInterpretation(gdcm::PhotometricInterpretation::MONOCHROME2);
    image.SetTransferSyntax(stored.GetHeader().GetDataSetTransferSyntax());
    image.SetDataElement(set.GetDataElement(tag));
}

static void load(Opened &in) {
    const size_t bytes = in.picture_bytes * static_cast<size_t>(in.file.pictures);
    auto reader = std::make_unique<gdcm::PixmapReader>();
    const std::unique_ptr<std::istream> stream = open_stream(in.path, in.syntax);
    reader->SetStream(*stream);
    if (!(is_beyond_gdcm(in) ? reader->gdcm::Reader::Read() // NOLINT(bugprone-parent-virtual-call)
                             : reader->Read()))
        throw Refusal{VOXCL_ERROR_FORMAT,
                      "GDCM cannot read it as an image in " + name_of_syntax(in.syntax)};
    gdcm::Pixmap &image = reader->GetPixmap();
    if (is_beyond_gdcm(in))
        describe_whole_bytes(image, reader->GetFile(), in);
    const gdcm::ByteValue *plain = image.GetDataElement().GetByteValue();
    require(!plain || in.file.components > 1 ||
                plain->GetLength() >= bytes / static_cast<size_t>((in.allocated_bits + 7) / 8) *
                                          static_cast<size_t>(in.allocated_bits) / 8,
            TOO_FEW);
    if (plain && is_beyond_gdcm(in)) {
        if (in.allocated_bits > 1)
            in.decoded.assign(plain->GetPointer(), plain->GetPointer() + bytes);
    } else if (!has_seg_codec(in) && (!in.file.divisible || in.file.pictures == 1)) {
        in.decoded = decode_with_gdcm(image, in);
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
    if (const gdcm::ByteValue *plain = image.GetDataElement().GetByteValue();
        plain && in.allocated_bits == 1) {
        picture = unpack_bits(*plain, index, in.picture_bytes);
    } else if (in.decoded.empty()) {
        const gdcm::SequenceOfFragments *all = image.GetDataElement().GetSequenceOfFragments();
        require(all && index < all->GetNumberOfFragments(), "damaged: a frame is missing");
        if (has_seg_codec(in))
            return decode_seg_frame(bytes_of(all->GetFragment(index).GetByteValue()), in);
        const gdcm::SmartPointer<gdcm::SequenceOfFragments> one = new gdcm::SequenceOfFragments;
        one->AddFragment(all->GetFragment(index));
        gdcm::DataElement element{Tag(PIXEL_DATA)};
        element.SetValue(*one);
        element.SetVLToUndefined();
        image.SetDataElement(element);
        if (image.GetNumberOfDimensions() == 3)
            image.SetDimension(2, 1);
        image.SetNumberOfDimensions(2);
        picture = decode_with_gdcm(image, in);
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
    if (in.shift > 0) {
        /* A compressed stream of just the stored bits has none below them. */
        const int32_t shift = bits >= in.file.bits + in.shift ? in.shift : 0;
        (in.allocated_bits == 8    ? shift_down<uint8_t>
         : in.allocated_bits == 16 ? shift_down<uint16_t>
                                   : shift_down<uint32_t>)(picture, shift);
        bits = in.file.bits;
    }
    return picture;
}
