#include "sample_greeting.h"

struct blob *sample_greeting(const char *nspace, uint32_t rank, uint8_t kind,
			     uint32_t credential_size)
{
	uint32_t header[2 + sizeof(size_t) / 4] = { UINT32_MAX, UINT32_MAX };
	struct blob *greeting = blob_from(header, sizeof(header));

	blob_put_string(greeting, "native");
	blob_put_u32(greeting, credential_size);
	while (credential_size--)
		blob_put(greeting, "c", 1);
	blob_put(greeting, &kind, 1);
	blob_put_string(greeting, nspace);
	blob_put_u32(greeting, rank);
	blob_put_string(greeting, "4.2.2");
	((uint32_t *)greeting->data)[2] = greeting->size - sizeof(header);
	return greeting;
}
