#include "accelsim/files/line_reader.h"

#include <utility>

#include "accelsim/files/fields.h"
#include "base/text.h"

namespace warpglass::accelsim {
namespace {

constexpr size_t kReadBytes = 1 << 15;
constexpr size_t kMostLineBytes = 1 << 24;

}  // namespace

LineReader::LineReader(const Path& path) : file_(path) {
  file_.read(0, std::min<uint64_t>(kXzMagic.size(), file_.size()), piece_);
  if (piece_ == kXzMagic) {
    xz_.emplace(file_);
  } else if (piece_.starts_with("\xff\xfe") || piece_.starts_with("\xfe\xff")) {
    text_ = read_text_file(path);
    offset_ = file_.size();
  }
}

bool LineReader::read_more() {
  if (xz_) {
    piece_.resize(kReadBytes);
    piece_.resize(xz_->read(piece_));
  } else {
    file_.read(offset_, std::min<uint64_t>(kReadBytes, file_.size() - offset_), piece_);
    offset_ += piece_.size();
  }
  text_.erase(0, std::exchange(at_, 0));
  if (text_.size() > kMostLineBytes) throw LineError("the line is longer than {} bytes", kMostLineBytes);
  // A lone carriage return before any line feed tells how this file ends its lines.
  if (number_ == 1 && piece_.find('\n') == std::string::npos && trim(piece_).find('\r') != std::string::npos)
    line_end_ = '\r';
  text_ += piece_;
  return !piece_.empty();
}

std::optional<std::string_view> LineReader::next() {
  ++number_;
  size_t end = text_.find(line_end_, at_);
  while (end == std::string::npos) {
    const size_t searched = text_.size() - at_;
    if (read_more()) {
      end = text_.find(line_end_, searched);
    } else if (text_.empty()) {
      --number_;
      return std::nullopt;
    } else {
      end = text_.size();
      lacked_newline_ = true;
    }
  }
  line_start_ = std::exchange(at_, std::min(end + 1, text_.size()));
  std::string_view line(text_.data() + line_start_, end - line_start_);
  while (line.ends_with('\r')) line.remove_suffix(1);
  if (number_ == 1 && line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  return line;
}

void LineReader::put_back() {
  at_ = line_start_;
  --number_;
}

}  // namespace warpglass::accelsim
