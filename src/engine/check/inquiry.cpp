#include "engine/check/reports.h"

namespace wavestep::engine {

std::shared_ptr<findings::Client> Reports::make_client(target::UntracedProcess) { return nullptr; }

}  // namespace wavestep::engine
