/* Spares a static execctl a twentieth of its start. glibc would read /proc/self/exe, to expand
 * $ORIGIN for libraries that execctl never loads. ctl.mk has the linker call this instead. */

const char *unknown_origin(void) __asm__("__wrap__dl_get_origin");

/* What glibc's own gives without /proc. */
const char *unknown_origin(void)
{
    return (const char *)-1; /* NOLINT(performance-no-int-to-ptr) */
}
