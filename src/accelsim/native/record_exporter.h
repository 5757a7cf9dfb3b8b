#pragma once

#include "accelsim/files/kernel_header.h"
#include "accelsim/native/opcode_rules.h"
#include "accelsim/native/record_text.h"
#include "isa/program.h"
#include "trace/payload.h"

namespace warpglass::accelsim {

// Writes the steps of a native trace as version 6 records. Register values that a native trace lacks, and on which no
// timing depends, are written as 0.
class RecordExporter {
 public:
  RecordExporter(const Program& program, const KernelHeader& header);

  // The text is valid until the next call.
  std::string_view record(uint32_t index, uint32_t rank, LaneMask executing, Payload payload);

 private:
  struct Form {
    Form(const Instruction& from, bool is_imported);

    const Instruction* instruction;
    MbarrierRule mbarrier;
    uint32_t width = 0;
    size_t destinations = 0;
    size_t registers = 0;
    bool has_values = false;
    std::array<int64_t, 2> immediates = {};
    std::string pc;
    std::string operands;       // from the number of destinations up to the width
    std::string test_operands;  // the same for a phase check that need not wait
    std::string tail;           // the immediates and values, where the step has nothing to add to them
    std::string line;           // the whole record, if only its mask changes
    LaneMask line_mask = 0;
  };

  void add_memory_access(const Form& form, uint32_t rank, LaneMask executing, Payload payload);
  void add_mbarrier(const Form& form, LaneMask executing, Payload payload);
  void add_bulk(Payload payload);
  void add_block_barrier(const Form& form, Payload payload);

  const KernelHeader& header_;
  std::vector<Form> forms_;
  RecordText text_;
  std::vector<BulkRows> rows_;
};

}  // namespace warpglass::accelsim
