#include "wire/announcement.h"

#include <hsa/hsa.h>
#include <pthread.h>

#include <cstdlib>

#include "shim/interpose.h"

namespace wavestep::shim {

INTERPOSE hsa_status_t hsa_init() {
  DECLARE_ORIGINAL(hsa_init);
  if (std::getenv(wire::kAnnounceVariable) != nullptr) {
    pthread_sigqueue(pthread_self(), wire::kAnnounceSignal, {.sival_int = wire::kAnnounceValue});
  }
  return original();
}

}  // namespace wavestep::shim
