#include "shim/notes.h"

#include <utility>

#include "shim/session.h"

extern "C" {
[[gnu::visibility("default"), gnu::noinline]] void wavestep_finding() { asm(""); }
}

namespace wavestep::shim {

bool checks_memory() {
  const Session* const session = Session::current();
  return session != nullptr && session->control().checks_memory;
}

void send_note(wire::MemoryNote note) {
  Session::current()->ask_ioctl(wire::kMemoryNoteIoctl, &note);
  heed_findings();
}

void heed_findings() {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local uint32_t heeded = 0;
  if (!checks_memory()) return;
  const uint32_t findings = Session::current()->control().findings;
  if (std::exchange(heeded, findings) != findings) wavestep_finding();
}

}  // namespace wavestep::shim
