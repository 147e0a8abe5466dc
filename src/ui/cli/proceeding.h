#pragma once

#include <functional>
#include <memory>

#include "engine/history/retreat.h"
#include "ui/cli/shell.h"

// Letting the program run and telling of its stops, in the foreground and in the background.

namespace wavestep::cli {

/// What a command asks of the selected thread.
struct Errand {
  std::unique_ptr<engine::Controller> controller;  ///< Null to let it run freely.
  bool names_frame = false;                        ///< See `Departure`.
  bool is_background = false;                      ///< The command ended in `&`.
  bool is_for_all = false;                         ///< `continue -a`.
  bool is_sequel = false;                          ///< A counted step other than the first.
  std::function<void(Shell&)> on_arrival;          ///< If the controller gets to its end.
  bool is_reverse = false;
  std::unique_ptr<engine::Retreat> retreat;  ///< Then this takes the controller's place.
};

/// Removes the `&` from the end of `arguments`, if it is there.
bool take_ampersand(std::string_view& arguments);

/// Gives whether the controller, if any, has got to its end.
bool proceed(Shell& shell, Errand errand);

/// Tells of the stops of a program that runs in the background. Never blocks.
void catch_up(Shell& shell);

/// Serves such a program until `fd` is readable, and calls `redraw` after each piece of news.
void serve_until_readable(Shell& shell, int fd, const std::function<void()>& redraw = {});

}  // namespace wavestep::cli
