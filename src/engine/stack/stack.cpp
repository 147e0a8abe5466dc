#include "engine/stack/stack.h"

namespace wavestep::engine {

using symbols::Function;

bool is_call_ahead(const Function& function, uint64_t pc, const Function* entered) {
  return function.is_inlined() && &function != entered &&
         (function.entry == pc || !function.body->contains(pc - 1));
}

std::string Frame::name() const {
  if (function != nullptr) return function->name;
  const symbols::ElfSymbol* symbol =
      image() != nullptr ? image()->symbol_at(activation->lookup_pc()) : nullptr;
  return symbol != nullptr ? symbol->name() : "??";
}

Stack::Stack(Process& process, const Thread& thread, unsigned lane, const Function* entered) {
  add_frames(std::make_unique<Activation>(process, thread, lane), entered);
}

const Frame* Stack::at(size_t level) {
  const Frame* frame = unwind_to(level);
  return level_of_main_ && level > *level_of_main_ ? nullptr : frame;
}

const Frame* Stack::real_caller_of(const Frame& frame) {
  const Frame* caller = &frame;
  while (caller != nullptr && caller->activation == frame.activation) {
    caller = unwind_to(caller->level + 1);
  }
  return caller;
}

const Frame* Stack::unwind_to(size_t level) {
  while (level >= frames_.size() && !is_complete_) {
    std::unique_ptr<Activation> caller = activations_.back()->make_caller();
    is_complete_ = caller == nullptr;
    if (caller) add_frames(std::move(caller), nullptr);
  }
  return level < frames_.size() ? &frames_[level] : nullptr;
}

void Stack::add_frames(std::unique_ptr<Activation> activation, const Function* entered) {
  Frame frame{.activation = activations_.emplace_back(std::move(activation)).get()};
  const Image* image = frame.image();
  if (!frames_.empty() && image != nullptr && image->is_shim()) return;
  const uint64_t pc = frame.activation->lookup_pc();
  if (image != nullptr) {
    frame.scope = image->module->scope_at(pc - image->bias);
    if (const std::optional<symbols::LineEntry> line = image->line_at(pc)) {
      if (line->source.line != 0) frame.source = line->source;
      frame.is_mid_line = frame.activation->is_in_call() || frame.source.line == 0 ||
                          (pc != line->range.begin && !line->is_statement);
    }
  }

  for (;;) {
    frame.function = frame.scope != nullptr ? frame.scope->function : nullptr;
    frame.level = frames_.size();
    if (frames_.empty() && frame.is_inlined() &&
        is_call_ahead(*frame.function, pc - image->bias, entered)) {
      call_ahead_ = frame.function;
    } else {
      frames_.push_back(frame);
    }
    if (!frame.is_inlined()) break;
    frame.scope = frame.function->body->parent;
    frame.source = frame.function->call_site;
    frame.is_mid_line = false;
  }

  if (!level_of_main_ && image != nullptr && image->role == Image::Role::Executable &&
      frame.name() == "main") {
    level_of_main_ = frame.level;
  }
}

}  // namespace wavestep::engine
