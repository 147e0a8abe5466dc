// Opens a core file through AMD's amd-dbgapi (of ROCm 6.2 or later), with none of Wavestep's code, and
// prints a line for each wave: its place in the grid, then what the library reads of it.

#include <amd-dbgapi/amd-dbgapi.h>
#include <elf.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#define CHECK(call)                                      \
  if (const int status = (call)) {                       \
    std::printf("%s failed with %d\n", #call, status); \
    std::_Exit(1);                                       \
  }
#define GET(kind, handle, query, value) \
  CHECK(amd_dbgapi_##kind##_get_info(handle, AMD_DBGAPI_##query, sizeof value, &value))

std::string file;
std::vector<Elf64_Phdr> loads;
std::string gpu_note;

template <class T>
T at(size_t offset) {
  T value;
  std::memcpy(&value, &file[offset], sizeof value);
  return value;
}

void read_core(const char* path) {
  std::ifstream stream(path, std::ios::binary | std::ios::ate);
  file.resize(stream.tellg());
  stream.seekg(0).read(file.data(), file.size());
  const auto header = at<Elf64_Ehdr>(0);
  for (int i = 0; i < header.e_phnum; ++i) {
    const auto segment = at<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_LOAD) loads.push_back(segment);
    if (segment.p_type != PT_NOTE) continue;
    for (size_t offset = segment.p_offset; offset < segment.p_offset + segment.p_filesz;) {
      const auto note = at<Elf64_Nhdr>(offset);
      const size_t name = offset + sizeof note, contents = name + (note.n_namesz + 3) / 4 * 4;
      if (note.n_type == 33 && std::strcmp(&file[name], "AMDGPU") == 0) {
        gpu_note = file.substr(contents, note.n_descsz);
      }
      offset = contents + (note.n_descsz + 3) / 4 * 4;
    }
  }
}

amd_dbgapi_status_t describe_process(amd_dbgapi_client_process_id_t,
                                     amd_dbgapi_client_process_info_t query, size_t, void* value) {
  if (query != AMD_DBGAPI_CLIENT_PROCESS_INFO_CORE_STATE) {
    return AMD_DBGAPI_STATUS_ERROR_NOT_AVAILABLE;
  }
  *static_cast<amd_dbgapi_core_state_data_t*>(value) = {
      AMD_DBGAPI_ENDIAN_LITTLE, gpu_note.size(),
      std::memcpy(std::malloc(gpu_note.size()), gpu_note.data(), gpu_note.size())};
  return AMD_DBGAPI_STATUS_SUCCESS;
}

amd_dbgapi_status_t transfer(amd_dbgapi_client_process_id_t, uint64_t address, uint64_t* size,
                             void* to, const void*) {
  if (to == nullptr) return AMD_DBGAPI_STATUS_SUCCESS;  // The library keeps its changes cached.
  uint64_t done = 0;
  for (const Elf64_Phdr& load : loads) {
    for (uint64_t offset; done < *size && (offset = address + done - load.p_vaddr) < load.p_memsz;) {
      static_cast<char*>(to)[done++] = offset < load.p_filesz ? file[load.p_offset + offset] : 0;
    }
  }
  *size = done;
  return done != 0 ? AMD_DBGAPI_STATUS_SUCCESS : AMD_DBGAPI_STATUS_ERROR_MEMORY_ACCESS;
}

void print_wave(amd_dbgapi_process_id_t process, amd_dbgapi_wave_id_t wave) {
  constexpr unsigned kLane = 5;
  amd_dbgapi_architecture_id_t architecture;
  uint32_t group[3], index;
  uint64_t pc, exec, lanes;
  amd_dbgapi_wave_stop_reasons_t reasons;
  GET(wave, wave, WAVE_INFO_ARCHITECTURE, architecture);
  GET(wave, wave, WAVE_INFO_WORKGROUP_COORD, group);
  GET(wave, wave, WAVE_INFO_WAVE_NUMBER_IN_WORKGROUP, index);
  GET(wave, wave, WAVE_INFO_PC, pc);
  GET(wave, wave, WAVE_INFO_EXEC_MASK, exec);
  GET(wave, wave, WAVE_INFO_LANE_COUNT, lanes);
  GET(wave, wave, WAVE_INFO_STOP_REASON, reasons);
  const auto read_register = [&](uint64_t number, uint64_t offset) {
    amd_dbgapi_register_id_t id;
    uint32_t value;
    CHECK(amd_dbgapi_dwarf_register_to_register(architecture, number, &id));
    CHECK(amd_dbgapi_read_register(wave, id, offset, sizeof value, &value));
    return value;
  };
  const auto read_memory = [&](uint64_t number, uint64_t address) {
    amd_dbgapi_address_space_id_t space;
    uint32_t value;
    uint64_t size = sizeof value;
    CHECK(amd_dbgapi_dwarf_address_space_to_address_space(architecture, number, &space));
    CHECK(amd_dbgapi_read_memory(process, wave, kLane, space, address, &size, &value));
    return value;
  };
  constexpr uint64_t kS32 = 64, kV0Of32 = 1536, kV0Of64 = 2560, kLocal = 3, kPrivateLane = 5;
  uint32_t private_sum = 0;
  for (unsigned offset = 0; offset < 64; offset += 4) private_sum += read_memory(kPrivateLane, offset);
  std::printf("wave %u/%u pc %lx exec %lx s32 %x v1 %x local %x private %x%s\n", group[0], index, pc,
              exec, read_register(kS32, 0),
              read_register((lanes == 32 ? kV0Of32 : kV0Of64) + 1, 4 * kLane),
              read_memory(kLocal, 20), private_sum,
              reasons & AMD_DBGAPI_WAVE_STOP_REASON_MEMORY_VIOLATION ? " faulted" : "");
}

int main(int, char** argv) {
  std::setbuf(stdout, nullptr);
  read_core(argv[1]);
  amd_dbgapi_callbacks_t callbacks{};
  callbacks.allocate_memory = std::malloc;
  callbacks.deallocate_memory = std::free;
  callbacks.client_process_get_info = describe_process;
  callbacks.insert_breakpoint = [](auto...) { return AMD_DBGAPI_STATUS_ERROR; };
  callbacks.remove_breakpoint = [](auto...) { return AMD_DBGAPI_STATUS_ERROR; };
  callbacks.xfer_global_memory = transfer;
  callbacks.log_message = [](auto, const char* text) { std::printf("complaint: %s\n", text); };
  amd_dbgapi_set_log_level(AMD_DBGAPI_LOG_LEVEL_WARNING);
  CHECK(amd_dbgapi_initialize(&callbacks));
  amd_dbgapi_process_id_t process;
  CHECK(amd_dbgapi_process_attach(reinterpret_cast<amd_dbgapi_client_process_id_t>(&file), &process));

  // A wave counts as stopped only once its event has been taken.
  for (;;) {
    amd_dbgapi_event_id_t event;
    amd_dbgapi_event_kind_t kind;
    CHECK(amd_dbgapi_process_next_pending_event(process, &event, &kind));
    if (kind == AMD_DBGAPI_EVENT_KIND_NONE) break;
    CHECK(amd_dbgapi_event_processed(event));
  }

  size_t count;
  amd_dbgapi_code_object_id_t* objects;
  CHECK(amd_dbgapi_process_code_object_list(process, &count, &objects, nullptr));
  for (size_t i = 0; i < count; ++i) {
    char* uri;
    GET(code_object, objects[i], CODE_OBJECT_INFO_URI_NAME, uri);
    std::printf("code %s\n", uri);
  }
  amd_dbgapi_dispatch_id_t* dispatches;
  CHECK(amd_dbgapi_process_dispatch_list(process, &count, &dispatches, nullptr));
  for (size_t i = 0; i < count; ++i) {
    uint32_t grid[3];
    GET(dispatch, dispatches[i], DISPATCH_INFO_GRID_SIZES, grid);
    std::printf("dispatch [%u,%u,%u]\n", grid[0], grid[1], grid[2]);
  }
  amd_dbgapi_wave_id_t* waves;
  CHECK(amd_dbgapi_process_wave_list(process, &count, &waves, nullptr));
  for (size_t i = 0; i < count; ++i) print_wave(process, waves[i]);
  std::_Exit(0);
}
