#include "symbols/prologues.h"

#include <algorithm>
#include <set>

#include "support/text.h"
#include "symbols/cursor.h"
#include "symbols/elf_file.h"

namespace wavestep::symbols {
namespace {

using Transfer = Instruction::Kind;

/// Since LLVM 21 a callee saves only some of the scalar registers from s40 on. That is also the
/// safe guess.
bool has_striped_scalars(const Module& module) {
  constexpr std::string_view kMark = "clang version ";
  constexpr unsigned kFirstStriped = 20;  // AMD's branch had it a version earlier.
  const ElfFile file(module.name(), module.image(), nullptr);
  std::string_view comment = as_text(file.section_bytes(".comment"));
  const size_t mark = comment.find(kMark);
  if (mark == std::string_view::npos) return true;
  comment.remove_prefix(mark + kMark.size());
  return parse_decimal<unsigned>(comment.substr(0, comment.find('.'))).value_or(kFirstStriped) >=
         kFirstStriped;
}

std::optional<uint64_t> target_of(const Operation& transfer, const SymbolicWave& wave) {
  if (transfer.target || transfer.sources.empty()) return transfer.target;
  const Word address = wave.word(transfer.sources[0]);
  return address.kind == Word::Kind::Code ? std::optional<uint64_t>(address.offset) : std::nullopt;
}

/// A branch that is out of an offset's reach computes its target, just before it jumps.
std::optional<uint64_t> target_of_long_branch(std::span<const Operation> code, unsigned lanes) {
  constexpr size_t kLongest = 6;
  SymbolicWave wave(lanes);
  for (const Operation& operation : code.last(std::min(code.size(), kLongest))) {
    wave.execute(operation);
  }
  return target_of(code.back(), wave);
}

}  // namespace

struct Prologues::Flow {
  std::vector<Operation>::const_iterator find(uint64_t address) const {
    return std::ranges::lower_bound(code, address, {}, &Operation::address);
  }

  AddressRange range;
  std::vector<Operation> code;
  /// By the address of each block's first instruction. Nothing for one that no path reaches.
  std::map<uint64_t, std::optional<SymbolicWave>> blocks;
  std::optional<Survivors> survivors;  ///< Nothing if it never returns.
};

Prologues::Prologues(const Module& module)
    : module_(module),
      disassembler_(module.processor(), module.wave_size()),
      by_convention_(Survivors::by_convention(has_striped_scalars(module))) {}

Prologues::~Prologues() = default;

std::shared_ptr<const EntryState> Prologues::at(uint64_t pc, bool is_in_call) {
  constexpr size_t kRemembered = 1024;
  if (recent_.size() >= kRemembered) recent_.clear();
  const auto [entry, is_new] = recent_.try_emplace({pc, is_in_call});
  if (is_new) entry->second = replay(pc, is_in_call);
  return entry->second;
}

std::shared_ptr<const EntryState> Prologues::replay(uint64_t pc, bool is_in_call) {
  constexpr uint64_t kCallSize = 4;
  const uint64_t address = pc - (is_in_call ? kCallSize : 0);
  const Flow* const flow = flow_of(module_.symbol_at(address));
  if (flow == nullptr) return nullptr;
  const auto here = flow->find(address);
  const auto& [start, state] = *std::prev(flow->blocks.upper_bound(address));
  if (here == flow->code.end() || here->address != address || !state) return nullptr;

  SymbolicWave wave = *state;
  for (auto operation = flow->find(start); operation != here; ++operation)
    advance(wave, *operation);
  if (!is_in_call) return std::make_shared<EntryState>(std::move(wave));
  if (here->flow != Transfer::Call) return nullptr;
  const Survivors survivors = survivors_of(*here, wave);
  advance(wave, *here);
  return std::make_shared<EntryState>(std::move(wave), survivors);
}

const Prologues::Flow* Prologues::flow_of(const ElfSymbol* function) {
  constexpr unsigned kMaxNesting = 200;
  if (function == nullptr || !function->is_code() || nesting_ == kMaxNesting) return nullptr;
  const auto [entry, is_new] = flows_.try_emplace(function->address);
  if (std::unique_ptr<Flow> flow = is_new ? decode(*function) : nullptr) {
    ++nesting_;
    follow(*flow);
    --nesting_;
    entry->second = std::move(flow);
  }
  return entry->second.get();
}

std::unique_ptr<Prologues::Flow> Prologues::decode(const ElfSymbol& function) const {
  auto flow = std::make_unique<Flow>();
  flow->range = AddressRange{0, function.size} + function.address;
  flow->blocks[function.address].emplace(module_.wave_size());
  for (uint64_t address = function.address; flow->range.contains(address);) {
    auto decoded = disassembler_.decode_operation(module_.bytes_at(address), address);
    if (!decoded) return nullptr;
    Operation& operation = flow->code.emplace_back(std::move(*decoded));
    address = operation.next;
    if (operation.flow == Transfer::Call) continue;
    if (operation.flow == Transfer::Other && operation.kind != Operation::Kind::End) continue;
    if (!operation.target)
      operation.target = target_of_long_branch(flow->code, module_.wave_size());
    flow->blocks.try_emplace(operation.next);
    if (flow->range.contains(operation.target.value_or(0))) {
      flow->blocks.try_emplace(*operation.target);
    }
  }
  return flow;
}

void Prologues::follow(Flow& flow) {
  std::set<uint64_t> unsettled{flow.range.begin};
  const auto reach = [&](uint64_t address, const SymbolicWave& wave) {
    std::optional<SymbolicWave>& known = flow.blocks.at(address);
    if (!known || known->merge(wave)) unsettled.insert(address);
    if (!known) known = wave;
  };
  const auto leave = [&](const Survivors& kept) {
    if (!flow.survivors) flow.survivors = kept;
    flow.survivors->scalars &= kept.scalars;
    flow.survivors->vectors &= kept.vectors;
  };

  while (!unsettled.empty()) {
    const uint64_t start = unsettled.extract(unsettled.begin()).value();
    SymbolicWave wave = *flow.blocks.at(start);
    auto last = flow.find(start);
    bool is_dead_end = false;
    for (; last != flow.code.end(); ++last) {
      const Flow* const callee = last->flow == Transfer::Call ? callee_of(*last, wave) : nullptr;
      is_dead_end = callee != nullptr && !callee->survivors;
      advance(wave, *last);
      if (is_dead_end || flow.blocks.contains(last->next)) break;
    }
    if (is_dead_end || last == flow.code.end() || last->kind == Operation::Kind::End) continue;

    const bool goes_on = last->flow != Transfer::Jump && last->flow != Transfer::Return;
    const bool stays =
        last->flow != Transfer::Call && flow.range.contains(last->target.value_or(0));
    if (stays) reach(*last->target, wave);
    if (goes_on) {
      reach(last->next, wave);
    } else if (!stays) {
      const bool returns = wave.word(last->sources.empty() ? Operand{} : last->sources[0]) ==
                           Word::entry(SymbolicWave::kReturnAddress);
      if (!returns) wave.finish_call(survivors_of(*last, wave));
      leave(wave.survivors());
    }
  }
}

// The compiler knows what a callee in the same file changes, and both then depart from the
// convention: the callee saves nothing, and the caller relies on any register that it leaves alone.
Survivors Prologues::survivors_of(const Operation& transfer, const SymbolicWave& wave) {
  const Flow* const callee = callee_of(transfer, wave);
  return callee != nullptr ? callee->survivors.value_or(by_convention_) : by_convention_;
}

const Prologues::Flow* Prologues::callee_of(const Operation& transfer, const SymbolicWave& wave) {
  const std::optional<uint64_t> target = target_of(transfer, wave);
  const Flow* const callee = target ? flow_of(module_.symbol_at(*target)) : nullptr;
  return callee != nullptr && callee->range.begin == target ? callee : nullptr;
}

void Prologues::advance(SymbolicWave& wave, const Operation& operation) {
  if (operation.flow == Transfer::Call) wave.finish_call(survivors_of(operation, wave));
  wave.execute(operation);
}

}  // namespace wavestep::symbols
