/* Linked into released binaries only. glibc and OpenSSL load the shared modules that the host's
 * configuration names, and those expect the host's own libc, which is not the one in here. */

#include <openssl/crypto.h>

#ifdef __GLIBC__
#include <nss.h>
#endif

__attribute__((constructor)) static void ignore_host_modules(void)
{
#ifdef __GLIBC__
    /* These two sources are built in; mdns4_minimal, resolve and the others are modules. */
    (void)__nss_configure_lookup("hosts", "files dns");
#endif

    /* openssl.cnf may name providers and engines. kubectl does not read it either. */
    (void)OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
}
