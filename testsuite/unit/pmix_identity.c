#include <string.h>

#include "harness.h"
#include "server/pmix/identity.h"

static const struct identity job_user = { 1000, 100 };
static const struct identity remapped = { 0, 0 };

/* A greeting without its header, whose credential is padded with `spare`. */
static struct blob *body_of(const char *module, struct identity identity,
			    const char *spare, const char *ending)
{
	struct blob *body = blob_create();

	blob_put_string(body, module);
	blob_put_u32(body, sizeof(identity) + strlen(spare));
	blob_put(body, &identity, sizeof(identity));
	blob_put(body, spare, strlen(spare));
	blob_put(body, "", 1);
	blob_put_string(body, "wireup.7.3");
	blob_put_u32(body, 5);
	blob_put_string(body, "6.1.0");
	blob_put_string(body, "v61");
	blob_put(body, "\1", 1);
	blob_put_string(body, "hash");
	blob_put(body, ending, strlen(ending));
	return body;
}

static bool becomes(struct blob *body, struct blob *expected)
{
	bool same;

	identity_restate(body->data, body->size, job_user);
	same = body->size == expected->size &&
	       !memcmp(body->data, expected->data, body->size);
	blob_drop(body);
	blob_drop(expected);
	return same;
}

TEST(a_credential_gets_the_jobs_ids)
{
	EXPECT(becomes(body_of("native", remapped, "", ""),
		       body_of("native", job_user, "", "")));
}

TEST(ids_at_the_end_give_way_to_a_longer_credential)
{
	struct blob *expected = body_of("native", job_user, "12", "");
	struct blob *body = body_of("native", remapped, "", "id");
	size_t spare = sizeof("native") + sizeof(uint32_t) + sizeof(job_user);

	/* Nothing reads the spare bytes, which stay as they were. */
	memcpy(expected->data + spare, body->data + spare, 2);
	EXPECT(becomes(body, expected));
}

TEST(a_munge_credential_becomes_a_native_one)
{
	EXPECT(becomes(body_of("munge", remapped, "-rest", ""),
		       body_of("native", job_user, "rest", "")));
}

TEST(another_modules_greeting_and_a_cut_one_stay)
{
	struct blob *whole = body_of("native", remapped, "", "");

	EXPECT(becomes(body_of("none", remapped, "", ""),
		       body_of("none", remapped, "", "")));
	for (size_t size = 1; size < whole->size; size++)
		EXPECT(becomes(blob_from(whole->data, size),
			       blob_from(whole->data, size)));
	blob_drop(whole);
}
