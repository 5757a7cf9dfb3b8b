#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace warpglass {

using Path = std::filesystem::path;

// Every function here throws InputError with the path and the system's reason.

std::string read_file(const Path& path);

// The same without a byte-order mark or carriage returns; UTF-16 becomes UTF-8.
std::string read_text_file(const Path& path);

// Writes the whole file or leaves the old one.
void write_file(const Path& path, std::string_view content);

void create_folder(const Path& path);

// A file that appears under its name only once it is whole.
class AtomicFile {
 public:
  explicit AtomicFile(Path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  uint64_t size() const { return size_; }
  void commit();

 private:
  Path path_;
  Path partial_;  // empty for a device or pipe, which is written directly
  std::FILE* file_ = nullptr;
  uint64_t size_ = 0;
};

// Reads pieces of a file, from any number of threads. It stays readable if the file is deleted.
class RandomAccessFile {
 public:
  explicit RandomAccessFile(Path path);
  RandomAccessFile(const RandomAccessFile&) = delete;
  RandomAccessFile& operator=(const RandomAccessFile&) = delete;
  ~RandomAccessFile();

  const Path& path() const { return path_; }
  uint64_t size() const { return size_; }
  void read(uint64_t offset, uint64_t bytes, std::string& into) const;

 private:
  Path path_;
  int descriptor_;
  uint64_t size_ = 0;
};

// A fresh folder that is removed with its content.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

// The folder that holds the running executable.
Path executable_folder();

}  // namespace warpglass
