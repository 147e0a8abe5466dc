#include "ui/dap/framing.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "support/format.h"
#include "support/text.h"

namespace wavestep::dap {
namespace {

constexpr std::string_view kLengthField = "Content-Length:";
constexpr std::string_view kLineEnd = "\r\n", kHeaderEnd = "\r\n\r\n";
constexpr size_t kMaxHeaderSize = 4096;
/// The field with its number and line end.
constexpr size_t kLongestLengthField = 48;
constexpr size_t kNowhere = std::string_view::npos;

constexpr const char* kNoHeader =
    "A message must begin with \"Content-Length: N\" and an empty line, each ending in CRLF.";

/// The length, if `text` begins with the whole field.
std::optional<uint64_t> length_at(std::string_view text) {
  text = text.substr(kLengthField.size(), kLongestLengthField - kLengthField.size());
  const size_t end = text.find(kLineEnd);
  return end == kNowhere ? std::nullopt : parse_decimal<uint64_t>(trim(text.substr(0, end)));
}

size_t find_length_field(std::string_view text) {
  size_t at = text.find(kLengthField);
  while (at != kNowhere && !length_at(text.substr(at))) at = text.find(kLengthField, at + 1);
  return at;
}

std::string describe_excess(uint64_t length) {
  return strfmt("A message of {} bytes is over the limit of {}.", length, kMaxMessageSize);
}

}  // namespace

void Skimmer::feed(std::string_view bytes) {
  constexpr size_t kLongestOutline = 4096, kLongestString = 64;
  for (const char letter : bytes) {
    if (is_in_string_) {
      is_in_string_ = is_escaped_ || letter != '"';
      is_escaped_ = !is_escaped_ && letter == '\\';
      if (is_in_string_ && ++string_length_ > kLongestString) continue;
    } else if (letter == '"') {
      is_in_string_ = true;
      string_length_ = 0;
    } else if (letter == '{' || letter == '[') {
      greatest_depth_ = std::max(greatest_depth_, ++depth_);
    } else if (letter == '}' || letter == ']') {
      --depth_;
    } else if (kBlanks.find(letter) != kNowhere) {
      continue;
    }
    if (depth_ == 1 && outline_.size() < kLongestOutline) outline_ += letter;
  }
}

std::string_view Skimmer::after(std::string_view key) const {
  const size_t at = outline_.find(key);
  return at == kNowhere ? "" : std::string_view(outline_).substr(at + key.size());
}

int Skimmer::seq() const {
  const std::string_view rest = after(R"("seq":)");
  int number = 0;
  std::from_chars(rest.data(), rest.data() + rest.size(), number);
  return std::max(number, 0);
}

std::string Skimmer::command() const {
  const std::string_view rest = after(R"("command":")");
  return std::string(rest.substr(0, rest.find('"')));
}

std::vector<Packet> Deframer::feed(std::string_view bytes) {
  unread_ += bytes;
  while (is_in_content_ ? take_content() : take_header()) {
  }
  return std::exchange(packets_, {});
}

bool Deframer::take_header() {
  const size_t end = unread_.find(kHeaderEnd);
  const auto lose_track = [this] {
    if (!std::exchange(is_lost_, true)) packets_.push_back({.problem = kNoHeader});
  };
  if (end == kNowhere) {
    if (unread_.size() <= kMaxHeaderSize) return false;
    lose_track();
    unread_.erase(0, unread_.size() - kMaxHeaderSize);
    return false;
  }

  const std::string header = unread_.substr(0, end + kLineEnd.size());
  unread_.erase(0, end + kHeaderEnd.size());
  const size_t field = find_length_field(header);
  // Other fields may come before it, on lines of their own.
  if (field == kNowhere || (field != 0 && header[field - 1] != '\n')) lose_track();
  if (field == kNowhere) return true;

  is_lost_ = false;
  is_in_content_ = true;
  length_ = missing_ = *length_at(std::string_view(header).substr(field));
  // At once, since the rest may never come.
  if (length_ > kMaxMessageSize) packets_.push_back({.problem = describe_excess(length_)});
  return true;
}

bool Deframer::take_content() {
  size_t count = std::min<uint64_t>(missing_, unread_.size());
  const size_t next =
      find_length_field(std::string_view(unread_).substr(0, count + kLongestLengthField));
  const bool is_cut_short = next < count;
  if (is_cut_short) {
    count = next;
  } else if (count < missing_) {
    count -= std::min(count, kLongestLengthField);  // A header may be arriving.
  }
  const std::string_view piece = std::string_view(unread_).substr(0, count);
  skimmer_.feed(piece);
  if (length_ <= kMaxMessageSize) content_ += piece;
  unread_.erase(0, count);
  missing_ -= count;
  if (missing_ != 0 && !is_cut_short) return false;

  if (length_ > kMaxMessageSize) {
    finish(describe_excess(length_));
  } else if (is_cut_short) {
    finish("The message is shorter than its Content-Length.");
  } else if (skimmer_.greatest_depth() > kMaxMessageDepth) {
    finish(strfmt("The message is nested more than {} deep.", kMaxMessageDepth));
  } else {
    finish({});
  }
  return true;
}

void Deframer::finish(std::string problem) {
  Packet packet{std::exchange(content_, {}), std::move(problem), skimmer_.seq(),
                skimmer_.command()};
  // An excess has been reported already, but its request still waits for an answer.
  if (length_ <= kMaxMessageSize || packet.seq != 0) packets_.push_back(std::move(packet));
  skimmer_ = {};
  is_in_content_ = false;
}

std::string frame(std::string_view content) {
  return strfmt("{} {}{}{}", kLengthField, content.size(), kHeaderEnd, content);
}

}  // namespace wavestep::dap
