#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "context_save/area.h"
#include "vgpu/debug_trap/wave_record.h"
#include "vgpu/device/dispatcher.h"

namespace wavestep::vgpu {

/// The waves of one AQL queue in its context-save area. A debugger suspends and resumes a queue for
/// every instruction that it steps, so this remembers what the area holds: workgroups keep their
/// places, and only what has moved is saved and only what was written is restored.
///
/// All calls need the device's lock. Those that take the dispatcher also need a pause.
class SavedQueue {
 public:
  SavedQueue(Machine& machine, const QueueStatus& queue)
      : machine_(machine), driver_id_(queue.driver_id), layout_(queue.layout) {}

  TrapState& trap_state(const Workgroup& workgroup, unsigned wave);
  void note_motion(const Workgroup& workgroup);
  /// The debugger has written there.
  void note_write(AddressRange addresses);

  /// False if the area is not mapped, or too small.
  bool save(Dispatcher& dispatcher);
  /// Takes over what was written since `save`, which may halt waves or let them go.
  bool restore(Dispatcher& dispatcher);
  /// Puts the waves back on the program's own path, for when the debugger has gone.
  void undo_detours(Dispatcher& dispatcher);

 private:
  /// A workgroup in the area. The masks have a bit for each wave.
  struct Group {
    Workgroup* workgroup = nullptr;  ///< Valid from `save` until the queue runs again.
    uint32_t saved = 0;
    uint32_t halted = 0;  ///< These cannot move.
    uint64_t begin = 0;
    bool has_moved = false;
  };

  void follow(const RunningDispatch* dispatch);
  void arrange(Dispatcher& dispatcher, const RunningDispatch& dispatch);
  /// Appends the group's records, of which the lowest is at `begin`.
  void save_group(Group& group, uint64_t begin, ByteSpan area);
  /// Forgets what the area holds, and gives false.
  bool give_up();
  void save_scalars(WaveHandle handle, const context_save::Record& record, ByteSpan area);
  void restore_part(Dispatcher& dispatcher, size_t index, AddressRange written, ByteView area);
  void restore_scalars(Dispatcher& dispatcher, WaveHandle handle,
                       const context_save::Registers& registers);
  /// Whether it is parked or not.
  uint64_t real_pc(const WaveState& wave, const TrapState& trap) const;
  /// The program's own instruction that the wave is to execute next.
  uint64_t program_pc(const WaveState& wave, const TrapState& trap) const;
  bool is_debugger_memory(uint64_t address) const;
  ByteSpan find_area() const;

  Machine& machine_;
  const uint32_t driver_id_;
  const QueueLayout layout_;

  uint64_t dispatch_ = 0;
  std::unordered_map<uint64_t, TrapState> trap_states_;  ///< By wave.
  std::unordered_map<uint64_t, Group> groups_;           ///< By their first wave.
  std::vector<uint64_t> order_;                          ///< Of the groups, lowest first.
  std::vector<context_save::Record> records_;            ///< Lowest first.
  std::vector<WaveHandle> owners_;                       ///< Of each record.
  std::vector<AddressRange> written_;                    ///< Offsets in the area.
};

}  // namespace wavestep::vgpu
