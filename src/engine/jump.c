// `sigsetjmp` returns twice, which a Rust function may not. See jump.rs.

#include <setjmp.h>
#include <stdbool.h>

// Runs `body(data)` with `*slot` pointing at a jump point. Gives false if that point was jumped to.
bool cordis_with_jump_point(void (*body)(void *), void *data, void *volatile *slot) {
    sigjmp_buf point;
    // Without the signal mask, which would cost a system call. The alarm does not block itself.
    if (sigsetjmp(point, 0)) {
        return false;
    }
    *slot = &point;
    body(data);
    *slot = 0;
    return true;
}

void cordis_jump(void *point) {
    siglongjmp(*(sigjmp_buf *)point, 1);
}
