#include "refsvm.h"

const char *refsvm_describe(refsvm_status status) {
    switch (status) {
    case REFSVM_OK: return "done";
    case REFSVM_MAX_ITER: return "the iteration budget ran out";
    case REFSVM_TIME_LIMIT: return "the time limit ran out";
    case REFSVM_PRECISION: return "float64 cannot resolve a smaller violation";
    case REFSVM_STOPPED: return "stopped through the control";
    case REFSVM_OVERFLOW: return "the kernel's values do not fit in float64";
    case REFSVM_NO_MEMORY: return "out of memory";
    case REFSVM_BAD_ARGUMENT: return "an argument is missing, out of range or inconsistent";
    case REFSVM_BAD_TOKEN: return "the text holds a bad token";
    }
    return "unknown status";
}
