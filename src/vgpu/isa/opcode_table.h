#pragma once

#include <deque>
#include <initializer_list>
#include <vector>

#include "vgpu/isa/operation.h"

namespace wavestep::vgpu {

/// The spaces in which opcodes are numbered. VOPC, VOP2 and VOP1 lie within VOP3's.
enum class OpcodeSpace : uint8_t {
  Sop2,
  Sopk,
  Sop1,
  Sopc,
  Sopp,
  Smem,
  Vop3,
  Vop3p,
  Vopd,
  Ds,
  Flat,
  Scratch,
  Global,
  Mubuf,
  Mtbuf,
  Export,
  Interpolation,
  LdsDirect,
  Mimg,
};

/// Instructions with consecutive opcodes, each named prefix + word + suffix. The word "-" stands
/// for no instruction, and "new=old" for one that the catalogue has under an older name.
struct OpcodeRun {
  OpcodeSpace space;
  unsigned first;
  std::string_view prefix;
  std::string_view words;
  std::string_view suffix = {};
};

struct Opcode {
  const Operation* operation = nullptr;  ///< Its handler is null if it is not implemented.
  const Operation* saturating = nullptr;
};

/// Every instruction of one target, implemented or not, under the name that it has there.
class OpcodeTable {
 public:
  /// An operation under the name that this target has for it.
  struct Renamed {
    std::string name;
    Operation operation;
    const Operation* original = nullptr;  ///< In the catalogue. Null if it is not implemented.
  };

  /// A later list overrides an earlier one.
  OpcodeTable(std::initializer_list<std::span<const OpcodeRun>> lists);

  /// `operation` is null if there is no such instruction.
  Opcode find(OpcodeSpace space, unsigned number) const;
  const std::deque<Renamed>& renamed() const { return renamed_; }

 private:
  Opcode resolve(const OpcodeRun& run, std::string_view word);
  const Operation* keep(std::string name, const Operation* original);

  std::array<std::vector<Opcode>, static_cast<size_t>(OpcodeSpace::Mimg) + 1> spaces_;
  std::deque<Renamed> renamed_;
};

}  // namespace wavestep::vgpu
