#include "accelsim/files/kernel_reader.h"

#include "accelsim/files/fields.h"
#include "accelsim/files/grouped_reader.h"
#include "accelsim/files/tracez.h"

namespace warpglass::accelsim {
namespace {

class TextKernelReader : public KernelReader {
 public:
  explicit TextKernelReader(const Path& path) : path_(path), lines_(path) {
    with_line_number([&] { read_header(); });
    header_.validate(place());
  }

  void read(RecordSink& sink, const RecordPreview& preview_of_raw) override {
    with_line_number([&] {
      BlockFeed feed(header_.shape, sink);
      if (grouped_) {
        read_grouped_body(lines_, feed);
      } else {
        read_raw_body(lines_, header_, preview_of_raw, feed);
      }
      feed.finish();
    });
  }

 private:
  void read_header() {
    while (const std::optional<std::string_view> line = lines_.next()) {
      if (header_.add_line(*line)) continue;
      grouped_ = line->find("#BEGIN_TB") != std::string_view::npos;
      lines_.put_back();
      break;
    }
    // Two of the blank lines before the first block are the body's.
    for (int blank = 0; grouped_ && blank < 2 && header_.text.ends_with("\n\n"); ++blank) header_.text.pop_back();
  }

  std::string place() const { return fmt::format("{}:{}", path_.string(), std::max<uint64_t>(lines_.number(), 1)); }

  template <class Action>
  void with_line_number(const Action& action) {
    try {
      action();
    } catch (const LineError& error) {
      throw InputError("{}: {}", place(), error.what());
    }
  }

  Path path_;
  LineReader lines_;
  bool grouped_ = false;
};

}  // namespace

std::unique_ptr<KernelReader> open_kernel(const Path& path) {
  if (path.extension() == ".tracez") return open_tracez(path);
  return std::make_unique<TextKernelReader>(path);
}

}  // namespace warpglass::accelsim
