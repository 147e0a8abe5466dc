#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace wavestep::findings {

enum class Kind : uint8_t {
  OutOfBounds,
  UseAfterFree,
  Uninitialized,
  Race,
  Barrier,
  Hang,
  StackOverflow,
};

inline constexpr std::array kAllKinds{Kind::OutOfBounds,  Kind::UseAfterFree, Kind::Uninitialized,
                                      Kind::Race,         Kind::Barrier,      Kind::Hang,
                                      Kind::StackOverflow};

/// "out-of-bounds"
std::string_view name_of(Kind kind);
/// One sentence on what the kind finds.
std::string_view summary_of(Kind kind);
/// Throws `Error`, which lists the names.
Kind kind_named(std::string_view name);

class Kinds {
 public:
  static Kinds all();
  /// From names with commas between them. Throws `Error`.
  static Kinds parse(std::string_view list);

  void add(Kind kind) { bits_ |= bit(kind); }
  bool has(Kind kind) const { return (bits_ & bit(kind)) != 0; }
  bool empty() const { return bits_ == 0; }
  /// As `parse` takes it.
  std::string to_string() const;

  bool operator==(const Kinds&) const = default;

 private:
  static unsigned bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }

  unsigned bits_ = 0;
};

}  // namespace wavestep::findings
