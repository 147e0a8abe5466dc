#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The base protocol: `Content-Length: N`, an empty line, and N bytes of JSON.

namespace wavestep::dap {

inline constexpr uint64_t kMaxMessageSize = 16 << 20;
inline constexpr int64_t kMaxMessageDepth = 64;

/// A message, or what could be learned of one that is refused.
struct Packet {
  std::string content;
  std::string problem;  ///< Empty if it was whole and within the limits.
  int seq = 0;          ///< Zero if none was seen.
  std::string command;
};

/// Reads the outermost level of JSON that may be too large or too broken to parse.
class Skimmer {
 public:
  void feed(std::string_view bytes);

  int64_t greatest_depth() const { return greatest_depth_; }
  int seq() const;
  std::string command() const;

 private:
  std::string_view after(std::string_view key) const;

  std::string outline_;  ///< Without blanks, nested values and the ends of long strings.
  int64_t depth_ = 0;
  int64_t greatest_depth_ = 0;
  size_t string_length_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

/// Cuts a stream of bytes into packets, in bounded memory.
///
/// After any damage it finds the next message. A header cannot occur inside valid JSON, so one that
/// does shows that the length before it was wrong.
class Deframer {
 public:
  std::vector<Packet> feed(std::string_view bytes);

 private:
  bool take_header();
  bool take_content();
  void finish(std::string problem);

  std::vector<Packet> packets_;
  std::string unread_;
  bool is_lost_ = false;  ///< Stray bytes have been reported, and no header has come since.

  bool is_in_content_ = false;
  uint64_t length_ = 0;
  uint64_t missing_ = 0;
  std::string content_;
  Skimmer skimmer_;
};

std::string frame(std::string_view content);

}  // namespace wavestep::dap
