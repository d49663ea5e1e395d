#include <event2/visibility.h>
