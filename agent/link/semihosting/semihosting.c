/* Writes the stream to a file on the debugger's host. */
#include "trap.h"

static struct {
    bool is_guarded, is_open;
    uintptr_t handle;
    mcuperf_semihosting_error_t error;
} host_file;

/* Looks for the debugger each time, because it may have left. */
static __attribute__((noinline)) uintptr_t call_host(uintptr_t operation, uintptr_t first,
                                                     uintptr_t second, uintptr_t third)
{
    const uintptr_t block[] = {first, second, third};
    last_trap.is_unanswered = !host_file.is_guarded && !trap_is_safe();
    uintptr_t result = last_trap.is_unanswered ? 0 : trap(operation, block);
    return last_trap.is_unanswered ? SEMIHOSTING_FAILED : result;
}

static void note_failure(void)
{
    if (!host_file.error)
        host_file.error =
            last_trap.is_unanswered ? MCUPERF_SEMIHOSTING_NO_HOST : MCUPERF_SEMIHOSTING_FILE_ERROR;
}

/* QEMU 7.2 opens a file for appending at its start. */
static void seek_to_end(void)
{
    uintptr_t size = call_host(SEMIHOSTING_FLEN, host_file.handle, 0, 0);
    if (size != SEMIHOSTING_FAILED)
        call_host(SEMIHOSTING_SEEK, host_file.handle, size, 0);
}

mcuperf_semihosting_error_t mcuperf_semihosting_open(const char *path, unsigned flags)
{
    mcuperf_semihosting_close();
    host_file.error = MCUPERF_SEMIHOSTING_OK;
    host_file.is_guarded = flags & MCUPERF_SEMIHOSTING_GUARDED;

    uintptr_t length = 0;
    while (((const volatile char *)path)[length]) /* volatile, or this becomes strlen() */
        length++;
    uintptr_t mode = flags & MCUPERF_SEMIHOSTING_APPEND ? SEMIHOSTING_MODE_AB : SEMIHOSTING_MODE_WB;
    host_file.handle = call_host(SEMIHOSTING_OPEN, (uintptr_t)path, mode, length);
    host_file.is_open = host_file.handle != SEMIHOSTING_FAILED;
    if (!host_file.is_open)
        note_failure();
    else if (mode == SEMIHOSTING_MODE_AB)
        seek_to_end();
    return host_file.error;
}

size_t mcuperf_semihosting_write(const void *bytes, size_t count)
{
    if (!host_file.is_open || host_file.error || !count)
        return count;
    uintptr_t unwritten = call_host(SEMIHOSTING_WRITE, host_file.handle, (uintptr_t)bytes, count);
    if (unwritten < count)
        return count - unwritten;
    note_failure();
    return count;
}

mcuperf_semihosting_error_t mcuperf_semihosting_close(void)
{
    bool was_open = host_file.is_open;
    host_file.is_open = false;
    if (was_open && call_host(SEMIHOSTING_CLOSE, host_file.handle, 0, 0) != 0)
        note_failure();
    return host_file.error;
}

__attribute__((used)) bool mcuperf_semihosting_recover(uint32_t *pc)
{
    if (!last_trap.address || *pc != last_trap.address)
        return false;
    *pc += TRAP_BYTES;
    last_trap.is_unanswered = true;
    return true;
}
