#pragma once

#include <deque>
#include <unordered_map>

#include "accelsim/files/fields.h"
#include "accelsim/files/kernel_header.h"
#include "accelsim/files/record.h"

namespace warpglass::accelsim {

// Parses the records of one kernel, of any tracer version. Registers and opcode are parsed once for each form.
class RecordParser {
 public:
  explicit RecordParser(const KernelHeader& header) : header_(header) {}

  // The record is valid until the next call, its form as long as the parser. Throws LineError.
  const Record& parse(std::string_view line);

 private:
  struct KnownForm : RecordForm {
    std::string text;
    KnownForm* follower = nullptr;  // the form that came next last time
  };

  KnownForm& find_form(Fields& fields, uint32_t pc, uint32_t source_line);
  KnownForm parse_form(Fields& fields) const;
  void parse_addresses(Fields& fields);
  void parse_bulk(Fields& fields);
  void parse_bulk_deltas(Fields& fields);
  void parse_tail(Fields& fields);

  const KernelHeader& header_;
  std::deque<KnownForm> forms_;
  std::unordered_multimap<uint32_t, KnownForm*> forms_by_pc_;
  KnownForm* last_form_ = nullptr;
  Record record_;
};

inline bool is_replay_marker(std::string_view line) { return line.find("REPLAY_") != std::string_view::npos; }

}  // namespace warpglass::accelsim
