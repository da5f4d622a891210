#include "render/screens/screens.h"
