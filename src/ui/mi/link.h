#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace wavestep::mi {

/// The lines that come from a front end, and the way back to it.
class Link {
 public:
  /// Takes the standard streams. What the program writes to its own is sent on as records.
  static std::unique_ptr<Link> on_standard_streams();
  static std::unique_ptr<Link> on_terminal(const std::string& path);

  virtual ~Link() = default;

  virtual int input_fd() const = 0;
  virtual int output_fd() const = 0;
  /// Whole lines, which go out after all that the program has written so far.
  virtual void send(std::string_view lines) = 0;

  /// Reads once, which blocks unless `input_fd` is readable.
  void receive();
  bool has_line() const { return received_.find('\n', taken_) != std::string::npos; }
  /// Whether every line has been taken, and no more will come.
  bool is_at_end() const { return has_ended_ && !has_line(); }
  /// Nothing unless `has_line`. One that is longer than `kLongestLine` is cut just past that.
  std::optional<std::string> take_line();

  static constexpr size_t kLongestLine = 1 << 20;

 private:
  std::string received_;
  size_t taken_ = 0;
  size_t line_length_ = 0;  ///< Of the last, which is not whole yet.
  bool has_ended_ = false;
};

}  // namespace wavestep::mi
