#include "launch/embedded_cubins.h"

#include <elf.h>
#include <lz4.h>

#include <algorithm>

#include "base/limits.h"
#include "base/zstd.h"
#include "launch/byte_reader.h"
#include "launch/cubin.h"

namespace warpglass {
namespace {

// The magic number, version 1, and a header of 16 bytes.
constexpr std::string_view kFatBinaryStart("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
constexpr std::string_view kElfStart = "\177ELF\2\1\1";

struct FatBinaryEntry {
  static constexpr uint16_t kPtx = 1, kCubin = 2;
  static constexpr uint64_t kLz4 = 0x2000, kZstd = 0x8000;

  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t padded_bytes;
  uint32_t packed_bytes;
  uint32_t unused[2];
  uint32_t architecture;
  uint64_t name;
  uint64_t flags;
  uint64_t reserved;
  uint64_t unpacked_bytes;
};

size_t search_from(std::string_view file, std::string_view pattern, size_t from) {
  const void* const found = memmem(file.data() + from, file.size() - from, pattern.data(), pattern.size());
  return found == nullptr ? file.size() : static_cast<const char*>(found) - file.data();
}

void add_fat_binary(std::string_view entries, const std::string& source, EmbeddedCode& code) {
  for (ByteReader reader(entries, source); reader.remaining() >= sizeof(FatBinaryEntry);) {
    const auto entry = reader.read<FatBinaryEntry>();
    if (entry.header_bytes < sizeof entry) reader.fail();
    reader.take(entry.header_bytes - sizeof entry);
    const std::string_view payload = reader.take(entry.padded_bytes);
    EmbeddedCubin embedded = {payload};
    if ((entry.flags & (FatBinaryEntry::kLz4 | FatBinaryEntry::kZstd)) != 0) {
      const auto packing =
          (entry.flags & FatBinaryEntry::kLz4) != 0 ? EmbeddedCubin::Packing::lz4 : EmbeddedCubin::Packing::zstd;
      embedded = {payload.substr(0, entry.packed_bytes), packing, entry.unpacked_bytes};
    }
    if (entry.kind == FatBinaryEntry::kPtx) {
      ++code.ptx_modules;
      code.ptx[entry.architecture] = embedded;
    } else if (entry.kind == FatBinaryEntry::kCubin && entry.architecture == 90) {
      code.hopper.push_back(embedded);
    } else if (entry.kind == FatBinaryEntry::kCubin) {
      ++code.other_cubins;
    }
  }
}

// A cubin ends with its tables of sections and segments.
void add_bare_cubins(std::string_view bytes, const std::string& source, EmbeddedCode& code) {
  for (size_t at = search_from(bytes, kElfStart, 0); at < bytes.size(); at = search_from(bytes, kElfStart, at + 1)) {
    const std::string_view rest = bytes.substr(at);
    if (!Cubin::matches(rest) || rest.size() < sizeof(Elf64_Ehdr)) continue;
    const auto header = ByteReader(rest, source).read<Elf64_Ehdr>();
    const uint64_t end = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                                  header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    if (header.e_shnum == 0 || end > rest.size()) continue;
    if (cubin_architecture(header.e_ident[EI_ABIVERSION], header.e_flags) == 90) {
      code.hopper.push_back({rest.substr(0, end)});
    } else {
      ++code.other_cubins;
    }
  }
}

}  // namespace

std::string EmbeddedCubin::unpack(const std::string& source) const {
  if (packing == Packing::none) return std::string(packed);
  const ByteReader reader(packed, source);
  require_piece(bytes, source);
  if (packing == Packing::zstd && zstd_frame_size(packed, source) != bytes) reader.fail();
  std::string image(bytes, '\0');
  if (packing == Packing::zstd) {
    zstd_decompress_frame(packed, image, source);
  } else {
    require_piece(packed.size(), source);
    const int size = static_cast<int>(bytes);
    if (LZ4_decompress_safe_partial(packed.data(), image.data(), static_cast<int>(packed.size()), size, size) != size)
      reader.fail();
  }
  return image;
}

EmbeddedCode find_embedded_code(std::string_view file, const std::string& source) {
  EmbeddedCode code;
  for (ByteReader reader(file, source); !reader.at_end();) {
    const size_t start = search_from(file, kFatBinaryStart, reader.position());
    add_bare_cubins(reader.take(start - reader.position()), source, code);
    if (reader.at_end()) break;
    reader.take(kFatBinaryStart.size());
    add_fat_binary(reader.take(reader.read<uint64_t>()), source, code);
  }
  return code;
}

}  // namespace warpglass
