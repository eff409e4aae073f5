#include "tests/tests.h"
