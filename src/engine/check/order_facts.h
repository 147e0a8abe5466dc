#pragma once

#include <memory>

#include "engine/check/untraced_program.h"
#include "findings/order_facts.h"

namespace wavestep::engine {

std::unique_ptr<findings::OrderFacts> make_order_facts(UntracedProgram& program);

}  // namespace wavestep::engine
