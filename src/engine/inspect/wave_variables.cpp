#include "engine/inspect/wave_variables.h"

#include "engine/launches/origins.h"
#include "support/format.h"

namespace wavestep::engine {

using symbols::Builtin;
using symbols::builtin_type;
using values::Value;

std::string dispatch_position(const target::Wave& wave) {
  if (wave.is_stray()) return "(?,?,?)/?";
  const auto& [x, y, z] = wave.workgroup;
  return strfmt("({},{},{})/{}", x, y, z, wave.index_in_workgroup);
}

std::string work_item_position(const target::Dim3& position) {
  return strfmt("[{},{},{}]", position[0], position[1], position[2]);
}

std::optional<Value> hip_builtin(std::string_view name, Process* process, const target::Wave* wave,
                                 unsigned lane, values::TypeFactory& types) {
  if (name == "warpSize") {
    const symbols::Type* type = builtin_type(Builtin::UnsignedInt);
    return wave != nullptr ? Value::integer(type, wave->lane_count)
                           : Value::unknown(type, values::kUnavailable);
  }
  if (name != "threadIdx" && name != "blockIdx" && name != "blockDim" && name != "gridDim") {
    return std::nullopt;
  }
  if (wave == nullptr || wave->is_stray()) {
    return Value::unknown(types.hip_builtin_vec(), values::kUnavailable);
  }

  const target::Dispatch dispatch = process->dispatch_of(*wave);
  const WaveGeometry geometry(*wave, dispatch);
  if (name == "threadIdx" && lane >= geometry.used_lanes()) {
    return Value::unknown(types.hip_builtin_vec(), "lane is unused");
  }
  const auto [x, y, z] = name == "threadIdx"  ? geometry.position_of(lane)
                         : name == "blockIdx" ? wave->workgroup
                         : name == "blockDim" ? dispatch.workgroup
                                              : workgroup_counts(dispatch);
  return types.hip_builtin_vec(x, y, z);
}

std::optional<Value> focus_variable(std::string_view name, Process& process, const Thread& thread,
                                    unsigned lane, values::TypeFactory& types) {
  const auto number = [](int64_t value) {
    return Value::integer(builtin_type(Builtin::Int), value);
  };
  const bool is_wave = thread.is_wave();
  const target::Wave& wave = thread.wave;

  if (name == "_thread" || name == "_gthread") return number(process.known(thread).number);
  if (name == "_lane") return number(lane);
  if (name == "_lane_count") return number(is_wave ? process.geometry_of(wave).used_lanes() : 0);
  if (name == "_graph_launch" || name == "_graph_node") {
    if (!is_wave) return number(0);
    const Origin& origin = process.origins().of(process.dispatch_of(wave));
    const std::optional<uint64_t> value = name == "_graph_launch" ? origin.launch : origin.node;
    return value ? number(static_cast<int64_t>(*value))
                 : Value::unknown(builtin_type(Builtin::Int), values::kUnavailable);
  }
  if (name == "_wave_id") return is_wave ? types.string(dispatch_position(wave)) : Value();
  if (name == "_dispatch_pos") return types.string(is_wave ? dispatch_position(wave) : "");
  if (name == "_thread_workgroup_pos") {
    if (is_wave && wave.is_stray()) return types.string("?");
    return types.string(is_wave ? std::to_string(wave.index_in_workgroup) : "");
  }
  if (name == "_lane_workgroup_pos") {
    if (is_wave && wave.is_stray()) return types.string("[?,?,?]");
    return types.string(is_wave ? work_item_position(process.geometry_of(wave).position_of(lane))
                                : "");
  }
  return std::nullopt;
}

}  // namespace wavestep::engine
