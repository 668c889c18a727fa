/* Takes the place of libjbig in a wheel. Debian's libtiff links that library, which is under the
 * GPL, for a compression of faxes that voxcl refuses before libtiff would call any of these. */

#define ABSENT(name) \
    int name(void);  \
    int name(void) { \
        return -1;   \
    }

ABSENT(jbg_dec_free)
ABSENT(jbg_dec_getimage)
ABSENT(jbg_dec_getsize)
ABSENT(jbg_dec_in)
ABSENT(jbg_dec_init)
ABSENT(jbg_enc_free)
ABSENT(jbg_enc_init)
ABSENT(jbg_enc_out)
ABSENT(jbg_newlen)
ABSENT(jbg_strerror)
