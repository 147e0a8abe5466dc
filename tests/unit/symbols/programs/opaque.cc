#include "shapes.h"

struct geo::Opaque {
  short first;
  double second;
};
geo::Opaque the_opaque;

static volatile int same_name = 2;

using namespace geo;

int other(int value, Stop stop) { return twice(value, stop) + same_name; }
