#include "io/gzip/framing.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>
#include <zlib.h>

vx_checksum vx_checksum_of(vx_encoding encoding, const void *data, size_t bytes) {
    return (vx_checksum){encoding == VX_ZLIB ? isal_adler32(1, data, bytes)
                                             : crc32_gzip_refl(0, data, bytes),
                         bytes};
}

vx_checksum vx_checksum_join(vx_encoding encoding, vx_checksum first, vx_checksum second) {
    const uLong value = (encoding == VX_ZLIB ? adler32_combine : crc32_combine)(
        first.value, second.value, (z_off_t)second.bytes);
    return first.bytes ? (vx_checksum){(uint32_t)value, first.bytes + second.bytes} : second;
}

vx_frame vx_frame_opening(vx_encoding encoding) {
    return encoding == VX_ZLIB ? (vx_frame){{0x78, 1}, 2}
                               : (vx_frame){{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3}, 10};
}

vx_frame vx_frame_closing(vx_encoding encoding, vx_checksum whole) {
    const bool is_zlib = encoding == VX_ZLIB;
    const uint32_t trailer[] = {is_zlib ? htobe32(whole.value) : htole32(whole.value),
                                htole32((uint32_t)whole.bytes)};
    vx_frame frame = {{3, 0}, is_zlib ? 6 : 10}; /* an empty final block comes first */
    memcpy(frame.data + 2, trailer, sizeof trailer);
    return frame;
}
