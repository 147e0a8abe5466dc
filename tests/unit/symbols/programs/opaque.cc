#include "shapes.h"

struct geo::Opaque {
  short first;
  double second;
};
geo::Opaque the_opaque;

static volatile int same_name = 2;

int other(int value, Stop stop) { return geo::twice(value, stop) + same_name; }
