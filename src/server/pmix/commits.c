#include "server/pmix/commits.h"

#include <sodium.h>
#include <string.h>

#include "server/pmix/archive.h"
#include "server/pmix/gets.h"
#include "server/pmix/packing.h"
#include "server/pmix/tap.h"

enum {
	/* From libpmix 7 on, these scopes follow the others, and delete. */
	DELETE_LOCAL = 5,
	DELETE_GLOBAL = 7,
	COMPACT_ONE = 2,
};

struct commit {
	struct ledger *ledger;
	uint32_t rank;
	/* Of the list that is being read. */
	pmix_scope_t scope;
	bool deletes;
};

static void post(const struct commit *commit, struct posting posting)
{
	if (commit->deletes)
		posting.pair.size = 0;
	if (commit->scope != PMIX_REMOTE)
		ledger_post(commit->ledger, commit->rank, AUDIENCE_NEAR,
			    &posting);
	if (commit->scope != PMIX_LOCAL)
		ledger_post(commit->ledger, commit->rank, AUDIENCE_FAR,
			    &posting);
}

/* Its array holds the true key and value, and then the qualifiers. */
static void name_qualified(struct posting *posting, const pmix_value_t *value)
{
	const pmix_data_array_t *array = value->data.darray;
	uint8_t hash[crypto_generichash_BYTES_MIN];
	const pmix_info_t *infos;
	struct blob *qualifiers;

	if (strcmp(posting->key, PMIX_QUALIFIED_VALUE) != 0 ||
	    value->type != PMIX_DATA_ARRAY || !array ||
	    array->type != PMIX_INFO || !array->size)
		return;
	infos = array->array;
	qualifiers = blob_create();
	pack_array(qualifiers, infos + 1, array->size - 1, PMIX_INFO);
	crypto_generichash(hash, sizeof(hash), qualifiers->data,
			   qualifiers->size, NULL, 0);
	memcpy(&posting->variant, hash, sizeof(posting->variant));
	posting->key = infos->key;
	blob_drop(qualifiers);
}

/* libpmix wants a count before the value, which covers the key's end a while.
 */
static void unpack_value(struct reader *list, pmix_value_t *value)
{
	uint8_t *start = (uint8_t *)list->data - 1, covered = *start;

	*start = COMPACT_ONE;
	*list = reader_of(start, list->size + 1);
	unpack(list, value, 1, PMIX_VALUE);
	*start = covered;
}

static void post_pair(const struct commit *commit, struct body *list)
{
	const uint8_t *start = list->bytes.data;
	struct posting posting = { .key = codec_take_key(list) };
	struct body after = *list;
	pmix_value_t value = { 0 };

	if (list->bytes.failed)
		return;
	pass_value(&after, NULL);
	/* libpmix finds the end of a value of one of its newer types. */
	if (after.bytes.failed || !strcmp(posting.key, PMIX_QUALIFIED_VALUE))
		unpack_value(&list->bytes, &value);
	else
		*list = after;
	if (!list->bytes.failed) {
		posting.pair = reader_of(start, list->bytes.data - start);
		name_qualified(&posting, &value);
		post(commit, posting);
	}
	PMIX_VALUE_DESTRUCT(&value);
}

/* The ledger is in the compact encoding. */
static bool post_list(const struct commit *commit, struct body list)
{
	struct writer compact = { .blob = blob_create() };
	bool converted = true;

	if (list.full_width) {
		while (list.bytes.size && converted)
			converted = codec_convert_pair(&list, &compact);
		list = (struct body){ .bytes = blob_reader(compact.blob) };
	}
	while (list.bytes.size && !list.bytes.failed)
		post_pair(commit, &list);
	blob_drop(compact.blob);
	return converted && !list.bytes.failed;
}

static bool post_lists(struct commit *commit, struct body lists)
{
	while (lists.bytes.size) {
		struct body list = codec_take_list(&lists, &commit->scope);

		commit->deletes = commit->scope >= DELETE_LOCAL &&
				  commit->scope <= DELETE_GLOBAL;
		if (commit->deletes)
			commit->scope -= DELETE_LOCAL - PMIX_LOCAL;
		if (lists.bytes.failed || commit->scope < PMIX_LOCAL ||
		    commit->scope > PMIX_GLOBAL || !post_list(commit, list))
			return false;
	}
	return true;
}

static void on_commit(void *owner, struct call *call)
{
	const struct pmix_host *host = owner;
	uint32_t task = call->task, rank = host->server->own->ranks[task];
	struct commit commit = {
		.ledger = archive_ledger(host->archive),
		.rank = rank,
	};

	ledger_begin_commit(commit.ledger, rank);
	call_finish(call, post_lists(&commit, call->request.lists)
				  ? PMIX_SUCCESS
				  : PMIX_ERR_UNPACK_FAILURE);
	archive_note_commit(host->archive, task);
	gets_review_rank(rank);
}

void commits_open(const struct pmix_host *host)
{
	taps_divert(CALL_COMMIT, on_commit, (void *)host);
	taps_limit(CALL_COMMIT, call_is_of_a_rank);
}
