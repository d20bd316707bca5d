/* What start.c gives a C program on one of QEMU's boards. */
#include <stdint.h>

enum { HOST_OPEN = 1, HOST_WRITE = 5, HOST_READ = 6, HOST_EXIT = 0x18 };

/* A semihosting call. */
uintptr_t call_host(uintptr_t operation, const void *argument);

/* The count so far, to within one tick of the timer. */
uint64_t instructions(void);

/* Static data plus the stack's high-water mark. */
uint32_t ram_bytes(void);

uint32_t flash_bytes(void);
