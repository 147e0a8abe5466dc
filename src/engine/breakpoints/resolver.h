#pragma once

#include <map>

#include "engine/breakpoints/location_spec.h"

namespace wavestep::engine {

/// One place that a `LocationSpec` stands for.
struct CodeLocation {
  ImagePtr image;          ///< Null for an address outside all modules.
  symbols::CodeSite site;  ///< In the addresses of the image's file.

  uint64_t address() const { return site.address + (image ? image->bias : 0); }
  bool is_on_gpu() const { return image && image->is_gpu(); }
  bool is_loaded() const { return !image || image->has_addresses(); }
};

/// Finds the places for one spec, again and again as code comes and goes. A source file of a HIP
/// program is compiled twice, so this is where the host's and the GPU's answers are weighed.
class Resolver {
 public:
  explicit Resolver(LocationSpec spec) : spec_(std::move(spec)) {}

  const LocationSpec& spec() const { return spec_; }
  std::vector<CodeLocation> resolve(const Program& program);
  /// Whether it is a function that the executable calls in a library, and so is sure to come.
  bool is_imported(const Program& program) const;
  /// Why `resolve` found nothing, in GDB's words.
  std::string explain_absence(const Program& program) const;

 private:
  std::vector<CodeLocation> find(const LineSpec& spec, const Program& program);
  std::vector<CodeLocation> find(const FunctionSpec& spec, const Program& program);
  static std::vector<CodeLocation> find(const AddressSpec& spec, const Program& program);
  std::vector<CodeLocation> find(const KernelSpec& spec, const Program& program);
  static std::vector<CodeLocation> find(const HipFunctionsSpec& spec, const Program& program);
  const std::vector<symbols::CodeSite>& kernels_in(const Image& image);
  const std::vector<symbols::CodeSite>& functions_in(const Image& image, const FunctionSpec& spec);

  LocationSpec spec_;
  // Each module is searched once. They are never closed, so their addresses are safe as keys.
  std::map<const symbols::Module*, symbols::LineSites> lines_;
  std::map<const symbols::Module*, std::vector<symbols::CodeSite>> functions_;
};

}  // namespace wavestep::engine
