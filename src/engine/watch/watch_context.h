#pragma once

#include <map>
#include <set>

#include "engine/inspect/expression_context.h"

namespace wavestep::engine {

/// Memory on which a watched expression depends.
struct WatchInput {
  Address address;  ///< Never generic.
  uint64_t size = 0;
  bool is_subject = false;  ///< It is the watched object itself, and not a pointer or index to it.

  auto operator<=>(const WatchInput&) const = default;
};

/// What the names in a watched expression meant in the frame where it was typed. With these it can
/// be evaluated whoever has written, even while that frame's thread is running.
struct Bindings {
  // The place in the code, from which globals are looked up anew each time.
  std::shared_ptr<symbols::Module> module;
  symbols::CodeSite site;

  /// Locals, HIP's built-ins and `$registers`. Those in memory are lazy, and the rest are copies.
  std::map<std::string, values::Value, std::less<>> names;
  std::set<std::string> copies;  ///< Of things that can change.
  bool uses_frame = false;
  std::map<const symbols::Module*, uint64_t> thread_local_blocks;
};

/// Evaluates with `Bindings`, and notes all memory that is read.
class WatchContext final : public ExpressionContext, private symbols::FrameAccess {
 public:
  /// Private and local memory are those of `lane` of `reader`.
  WatchContext(const Surroundings& surroundings, Bindings& bindings, const Thread& reader,
               unsigned lane);

  /// Names that have no binding yet get one from this frame.
  void bind_from(ExpressionContext& frame) { home_ = &frame; }
  /// For a condition, in which `threadIdx` and `$_lane` are those of whoever made the access.
  void speak_for(ExpressionContext& accessor) { accessor_ = &accessor; }

  /// What has been read since the last call.
  std::vector<WatchInput> take_inputs();
  /// Whether it has met a device variable that has no address until its code object is loaded.
  bool awaits_code() const { return awaits_code_; }

  symbols::FrameAccess& frame() override { return *this; }
  std::optional<values::Value> find_local(std::string_view name) override;
  std::optional<values::Value> find_global(std::string_view name) override;
  std::optional<values::Value> find_dollar(std::string_view name) override;

 private:
  std::optional<values::Value> bound(std::string_view name) const;
  values::Value bind(std::string name, const values::Value& value);
  bool lies_in_frame(Address address) const;

  std::optional<Bytes> read_register(RegisterId /*id*/) override { return std::nullopt; }
  void write_register(RegisterId id, ByteView value) override;
  size_t read_memory(Address address, ByteSpan out) override;
  size_t write_memory(Address address, ByteView data) override;
  std::optional<uint64_t> thread_local_block(const symbols::Module& module) override;

  const Surroundings& surroundings_;
  Bindings& bindings_;
  Thread reader_;
  unsigned lane_;
  ExpressionContext* home_ = nullptr;
  ExpressionContext* accessor_ = nullptr;
  std::vector<WatchInput> inputs_;
  bool awaits_code_ = false;
};

}  // namespace wavestep::engine
