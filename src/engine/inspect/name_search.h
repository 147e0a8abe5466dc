#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/program/program.h"

namespace wavestep::engine {

/// Where in the code a name is used.
struct Vantage {
  const Image* image = nullptr;
  const symbols::Scope* scope = nullptr;
  uint64_t pc = 0;  ///< In the image's file.
};

template <class T>
struct Found {
  const Image* image = nullptr;
  T item{};

  explicit operator bool() const { return image != nullptr; }
};

/// Looks names up outside functions: through the namespaces around a vantage point and its `using`
/// lines, in its own image first, then on its own side of the program, then on the other.
class NameSearch {
 public:
  NameSearch(const Program& program, Vantage vantage) : program_(program), vantage_(vantage) {}

  Found<const symbols::Variable*> variable(std::string_view name) const;
  /// For a variable that has a copy on the GPU, that copy: the host's is only a placeholder.
  Found<const symbols::Variable*> on_gpu(Found<const symbols::Variable*> found) const;
  Found<const symbols::ElfSymbol*> data_symbol(std::string_view name) const;
  Found<symbols::EnumeratorMatch> enumerator(std::string_view name) const;
  Found<const symbols::Type*> type(std::string_view name) const;
  /// The overloads of the first image that has any. Not inlined copies, nor launch stubs.
  Found<std::vector<symbols::FunctionMatch>> functions(std::string_view name) const;
  bool is_namespace(std::string_view name) const;

 private:
  std::vector<std::string> spellings(std::string_view name) const;
  /// System libraries come last, and only with `everywhere`: their debug information, where it is
  /// installed, is large and rarely meant.
  std::vector<const Image*> images(bool everywhere) const;
  template <class T, class Look>
  Found<T> first(std::string_view name, bool everywhere, Look look) const;

  const Program& program_;
  Vantage vantage_;
};

}  // namespace wavestep::engine
