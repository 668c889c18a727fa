/* Volumes that are tiled into one picture: Siemens' mosaics and United Imaging's grids. */
#include <algorithm>

#include "frame.h"
#include "io/dicom/siemens_protocol.h"

constexpr int MOST_TILES = 4096;

static void divide(Opened &in, double tiles, bool is_square) {
    vx_dicom_file &file = in.file;
    require(tiles >= 1 && tiles <= MOST_TILES && file.pictures == 1,
            "a mosaic that does not say how many slices it has; anonymisers remove that");
    file.tiles = static_cast<int32_t>(tiles);
    const auto across = static_cast<int32_t>(std::ceil(std::sqrt(file.tiles)));
    file.tile_grid[0] = across;
    file.tile_grid[1] = is_square ? across : (file.tiles + across - 1) / across;
    require(file.picture_size[0] % across == 0 && file.picture_size[1] % file.tile_grid[1] == 0,
            "damaged: the mosaic does not divide into its slices");
    in.slices.resize(static_cast<size_t>(file.tiles), vx_dicom_slice(in.slices[0]));
    for (int32_t t = 0; t < file.tiles; t++)
        in.slices[static_cast<size_t>(t)].tile = t;
}

static void split_mosaic(const Frame &frame, Opened &in) {
    const Numbers count = csa_numbers(frame, "NumberOfImagesInMosaic");
    double tiles = count.empty() ? short_of(frame.common(), 0x0019100a) : count[0];
    Numbers normal = csa_numbers(frame, "SliceNormalVector");
    if (tiles < 1 || normal.size() != 3) {
        const std::string text = frame.bytes({0x00291020, SIEMENS_CSA});
        const vx_siemens_stack stack = vx_siemens_stack_of(text.data(), text.size());
        tiles = tiles < 1 ? stack.slices : tiles;
        if (normal.size() != 3) {
            /* The stack runs towards the left, back or head, unless the protocol reverses it. */
            normal = normal_of(in.slices[0]);
            const auto main =
                std::max_element(normal.begin(), normal.end(),
                                 [](double a, double b) { return std::abs(a) < std::abs(b); });
            const double sign = (*main < 0) != stack.reversed[main - normal.begin()] ? -1 : 1;
            for (double &component : normal)
                component *= sign;
            if (stack.slices == 0)
                warn(in.file, "the mosaic has no slice normal; its slices may be reversed");
        }
    }
    divide(in, tiles, true);
    for (vx_dicom_slice &slice : in.slices) {
        /* The position is the corner of the whole picture, centred on the first slice. */
        for (int a = 0; a < 2; a++) {
            const int32_t whole = in.file.picture_size[a], tile = whole / in.file.tile_grid[a];
            move(slice, slice.axes[a], slice.spacing[a] * (whole - tile) / 2);
        }
        move(slice, normal.data(), std::abs(slice.spacing[2]) * slice.tile);
    }
}

static void split_grid(const Frame &frame, Opened &in) {
    const std::vector<DataSet> tiles = frame.items({0x00651051, UIH_IMAGE});
    divide(in, static_cast<double>(tiles.size()), false);
    for (size_t t = 0; t < tiles.size(); t++) {
        const Numbers position = numbers_of(tiles[t], 0x00200032);
        require(position.size() == 3, "damaged: a position is not 3 numbers");
        std::copy(position.begin(), position.end(), in.slices[t].position);
    }
    in.file.placed = true;
}

bool split_tiles(const Frame &frame, Opened &in) {
    const std::string type = frame.text(0x00080008);
    if (type.find("MOSAIC") != std::string::npos)
        split_mosaic(frame, in);
    else if (type.find("VFRAME") != std::string::npos)
        split_grid(frame, in);
    else
        return false;
    return true;
}
