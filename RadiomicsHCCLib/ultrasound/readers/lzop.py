"""The container that lzop writes. Python has libraries for its blocks, but none for it."""

import struct
import zlib
from typing import IO

from RadiomicsHCCLib.errors import InputError

LARGEST_BYTES = 2**31
_MAGIC = b"\x89LZO\x00\r\n\x1a\n"
_LARGEST_BLOCK = 2**22  # lzop's own are 256 kB
_CHECKS = ((0x1, zlib.adler32), (0x100, zlib.crc32))  # of a block once unpacked; twice these flags, as it is packed
_UNSUPPORTED = 0x40 | 0x400 | 0x800  # an extra field, several parts, a filter


def unpack(file: IO[bytes]) -> bytes:
    from lzallright import LZOCompressor, LZOError

    def take(size: int) -> bytes:
        if len(data := file.read(size)) < size:
            raise InputError("Its compressed data is truncated.")
        return data

    magic, version, flags, name_length = struct.unpack(">9sH6xI12xB", take(34))
    if magic != _MAGIC or version < 0x0940 or flags & _UNSUPPORTED:
        raise InputError("It is not an lzop file of a kind that is read. Unpack it with `lzop -d`.")
    take(name_length + 4)
    blocks, total = [], 0
    while size := int.from_bytes(take(4)):
        packed_size, total = int.from_bytes(take(4)), total + size
        if not 0 < packed_size <= size <= _LARGEST_BLOCK or total > LARGEST_BYTES:
            raise InputError(f"Its compressed data is damaged, or unpacks to over {LARGEST_BYTES // 2**30} GB.")
        sums = [(check, int.from_bytes(take(4))) for flag, check in _CHECKS if flags & flag]
        take(4 * sum(bool(flags & 2 * flag) and packed_size < size for flag, _ in _CHECKS))
        block = take(packed_size)
        try:
            block = block if packed_size == size else LZOCompressor.decompress(block, output_size_hint=size)
        except LZOError as error:
            raise InputError("Its compressed data is damaged.") from error
        if len(block) != size or any(check(block) != expected for check, expected in sums):
            raise InputError("Its compressed data is damaged.")
        blocks.append(block)
    return b"".join(blocks)
