#include "ui/cli/render/departure.h"

namespace wavestep::cli {

Departure Departure::of(engine::Debugger& debugger) {
  const engine::Focus& focus = debugger.focus();
  Departure departure{focus.thread()};
  if (focus.is_alive() && !focus.is_running()) {
    const engine::View view(debugger.surroundings(), departure.thread);
    departure.function = view.frame().function;
    departure.depth = view.frame().activation->depth();
  }
  return departure;
}

}  // namespace wavestep::cli
