#include "sample_request.h"

#define BLOB_OF(text) blob_from(text, sizeof(text) - 1)

/* In octal, since a letter may follow. */
#define OLD(number) "\0\0\0" number
#define OLD_SIZE(number) OLD("\1") "\0\17\0\0\0\0" OLD(number)
#define OLD_NSPACE OLD("\13") "wireup.1.0\0"
#define OLD_COLLECT OLD("\15") "pmix.collect\0" OLD("\0") "\0\1\1"
#define OLD_TIMEOUT OLD("\15") "pmix.timeout\0" OLD("\0") "\0\6\0\11" OLD("\7")

#define NEW_NSPACE "\26wireup.1.0\0"
#define NEW_COLLECT "\32pmix.collect\0\0\1\1"
#define NEW_TIMEOUT "\32pmix.timeout\0\0\6\16"

/* clang-format off */
struct blob *sample_fence(enum sample_release release)
{
	if (release == SAMPLE_LIBPMIX_3)
		return BLOB_OF(OLD("\1") "\3" OLD_SIZE("\2")
			       OLD("\2") OLD_NSPACE OLD("\0") OLD_NSPACE OLD("\2")
			       OLD_SIZE("\2") OLD("\2") OLD_COLLECT OLD_TIMEOUT);
	return BLOB_OF("\2\3" "\2\2" "\4" NEW_NSPACE "\0" NEW_NSPACE "\2"
		       "\2\2" "\4" NEW_COLLECT NEW_TIMEOUT);
}

struct blob *sample_get(enum sample_release release)
{
	if (release == SAMPLE_LIBPMIX_3)
		return BLOB_OF(OLD("\1") "\4" OLD("\1") OLD_NSPACE OLD("\1") OLD("\1")
			       OLD_SIZE("\1") OLD("\1") OLD_TIMEOUT
			       OLD("\1") OLD("\2") "b\0");
	return BLOB_OF("\2\4" "\2" NEW_NSPACE "\2\1" "\2\1" "\2" NEW_TIMEOUT
		       "\2\4b\0");
}
/* clang-format on */
