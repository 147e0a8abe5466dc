#include "vgpu/isa/operation.h"

#include "support/error.h"
#include "vgpu/isa/ops/families.h"

namespace wavestep::vgpu {

const Catalogue& Catalogue::instance() {
  static const Catalogue catalogue = [] {
    Catalogue all;
    for (const auto add_family :
         {add_scalar_alu, add_control, add_vector_core, add_comparisons, add_vector_integer,
          add_vector_float, add_division, add_cross_lane, add_matrix, add_memory,
          add_buffer_formats, add_rdna_vector, add_data_share, add_reductions, add_byte_floats,
          add_wave_sync, add_transcendental, add_vector_half}) {
      add_family(all);
    }
    add_shortcuts(all);
    return all;
  }();
  return catalogue;
}

const Operation* Catalogue::find(std::string_view name) const {
  const auto found = operations_.find(name);
  return found == operations_.end() ? nullptr : &found->second;
}

void Catalogue::add(std::string name, const Operation& operation) {
  const auto [entry, is_new] = operations_.emplace(std::move(name), operation);
  invariant(is_new, "an operation is defined once");
  entry->second.name = entry->first;
}

void Catalogue::add(std::string_view prefix, std::span<const Operation> operations,
                    std::string_view suffix) {
  for (const Operation& operation : operations) {
    add(std::string(prefix).append(operation.name).append(suffix), operation);
  }
}

void Catalogue::add_shortcut(std::string_view name, std::span<const RowStep> row_steps) {
  const auto found = operations_.find(name);
  invariant(found != operations_.end(), "a shortcut follows its operation");
  found->second.row_steps = row_steps;
}

}  // namespace wavestep::vgpu
