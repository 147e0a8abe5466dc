#include "values/store.h"

#include <utility>

#include "support/error.h"
#include "values/context.h"

namespace wavestep::values {
namespace {

/// The storage of one convenience variable. It poses as a frame with a single register, so that
/// assigning to a part of the variable is no different from assigning to a part of any other.
class Cell : public symbols::FrameAccess {
 public:
  explicit Cell(Bytes bytes) : bytes_(std::move(bytes)) {}

  std::optional<Bytes> read_register(RegisterId /*id*/) override { return bytes_; }
  void write_register(RegisterId /*id*/, ByteView value) override {
    bytes_.assign(value.begin(), value.end());
  }
  size_t read_memory(Address /*address*/, ByteSpan /*out*/) override { return 0; }
  size_t write_memory(Address /*address*/, ByteView /*data*/) override { return 0; }

 private:
  Bytes bytes_;
};

}  // namespace

size_t Store::record(const Value& value, Context& context) {
  history_.push_back(value.snapshot(context));
  return history_.size();
}

Value Store::history(uint64_t number) const {
  if (number == 0) return history_back(0);
  if (number > history_.size()) fail("History has not yet reached ${}.", number);
  return history_[number - 1];
}

Value Store::history_back(uint64_t distance) const {
  if (distance < history_.size()) return history_[history_.size() - 1 - distance];
  if (distance == 0) return {};
  fail("History does not go back to $${}.", distance);
}

Value Store::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? Value() : found->second;
}

void Store::set_variable(std::string_view name, const Value& value, Context& context) {
  Value kept = value;
  if (value.type()->stripped()->kind != TypeKind::Function) {
    symbols::Contents contents = value.read(context);
    for (const symbols::Gap& gap : contents.gaps) {
      if (gap.fault) fail_to_access(*gap.fault);
    }
    kept = contents.gaps.empty() ? Value::at(value.type(), symbols::Location::in_register(0),
                                             std::make_shared<Cell>(std::move(contents.bytes)))
                                 : value.snapshot(context);
  }
  variables_.insert_or_assign(std::string(name), std::move(kept));
}

void Store::set_variable(std::string_view name, int64_t number) {
  const Type* type = builtin_type(std::in_range<int32_t>(number) ? Builtin::Int : Builtin::Long);
  variables_.insert_or_assign(std::string(name), Value::integer(type, number));
}

}  // namespace wavestep::values
