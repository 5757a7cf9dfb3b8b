#include "gpu/yaml_document.h"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

// At a stray ',' yaml-cpp finds empty documents for ever, all in one place.
class StallDetector : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (mark.pos == last_start_) throw YAML::ParserException(mark, "a stray character");
    last_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

 private:
  int last_start_ = -1;
};

std::vector<YAML::Node> all_documents(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (StallDetector detector; parser.HandleNextDocument(detector);) {
  }
  return YAML::LoadAll(text);
}

}  // namespace

void reject_slips(std::string_view text, const std::string& source) {
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const std::string_view words = trim(line);
    if (words.empty() || words.starts_with('#')) continue;
    const auto reject = [&](const std::string& cause) { throw InputError("{}:{}: {}", source, number, cause); };
    if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos)
      reject("the line is indented with a tab; YAML takes only spaces");
    const std::string_view key = words.substr(0, words.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_."));
    const std::string_view rest = words.substr(key.size());
    if (key.empty()) continue;
    if (rest.size() > 1 && rest[0] == ':' && rest[1] != ' ' && rest[1] != '\t')
      reject(fmt::format("'{}:' needs a space after its colon", key));
    if (trim(rest).starts_with('=')) reject(fmt::format("write '{}: VALUE', with a colon in place of the '='", key));
  }
}

YAML::Node only_document(const std::string& text, const std::string& source) {
  std::vector<YAML::Node> documents;
  try {
    documents = all_documents(text);
  } catch (const YAML::Exception& error) {
    const bool is_structure = error.msg == YAML::ErrorMsg::MAP_VALUE || error.msg == YAML::ErrorMsg::END_OF_MAP;
    throw InputError("{}:{}: not valid YAML: {}{}", source, error.mark.line + 1, error.msg,
                     is_structure ? "; each line takes one 'key: value', indented like the others of its group" : "");
  }
  std::vector<YAML::Node> filled;  // assigning to a node would change its document
  std::ranges::copy_if(documents, std::back_inserter(filled),
                       [](const YAML::Node& document) { return !document.IsNull(); });
  if (filled.size() > 1) {
    throw InputError(
        "{}:{}: a second YAML document begins here; a GPU file has one, so remove any '---' before it, and indent it "
        "like the first line",
        source, filled[1].Mark().line + 1);
  }
  return filled.empty() ? YAML::Node() : filled[0];
}

}  // namespace warpglass
