#include "ui/mi/render/frames.h"

#include "ui/cli/render/frames.h"
#include "ui/cli/render/target_ids.h"
#include "ui/mi/render/libraries.h"

namespace wavestep::mi {

Tuple describe_file(cli::Shell& shell, const symbols::SourceFile& file) {
  return {{"file", file.name}, {"fullname", shell.sources().path_of(file).value_or(file.path)}};
}

Tuple describe_source(cli::Shell& shell, const symbols::SourceLine& source) {
  if (source.file == nullptr) return {};
  return describe_file(shell, *source.file).add("line", source.line);
}

Tuple describe_frame(cli::Shell& shell, engine::Stack& stack, const engine::Frame& frame,
                     FrameParts parts) {
  engine::Activation& activation = *frame.activation;
  Tuple results;
  if (parts.level) results.add("level", frame.level);
  results.add("addr", padded({frame.pc()}));
  results.add("func", activation.is_signal_trampoline() ? "<signal handler called>" : frame.name());
  if (parts.arguments) {
    List arguments;
    for (const auto& [name, text] : cli::arguments_of(shell, stack, frame)) {
      arguments.add(Tuple{{"name", name}, {"value", text}});
    }
    results.add("args", arguments);
  }
  results.append(describe_source(shell, frame.source));
  if (frame.source.file == nullptr && frame.image() != nullptr && is_library(*frame.image())) {
    results.add("from", frame.image()->name);
  }
  return results.add("arch", cli::architecture_of(activation.process(), activation.thread()));
}

Tuple describe_focus(cli::Shell& shell) {
  const engine::KnownThread& thread = shell.debugger().focus().thread();
  Tuple results;
  if (thread.is_wave()) results.add("lane-id", thread.lane);
  if (const engine::View view = shell.debugger().view(); view.has_frame()) {
    results.add("frame", describe_frame(shell, view.stack(), view.frame(), {}));
  }
  return results;
}

Tuple describe_owner(const engine::KnownThread& thread) {
  Tuple results{{"thread-id", thread.number}};
  if (thread.is_wave()) results.add("lane-id", thread.lane);
  return results;
}

}  // namespace wavestep::mi
