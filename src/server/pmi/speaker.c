#include "server/pmi/speaker.h"

#include <stdlib.h>
#include <string.h>

#include "server/descendants.h"

static uint64_t bytes_read_by(uint32_t pid)
{
	char *line = process_record(pid, "io", "rchar:", '\n');
	uint64_t count =
		line ? strtoull(line + strcspn(line, " "), NULL, 10) : 0;

	free(line);
	return count;
}

struct blob *speaker_suspects(pid_t task)
{
	struct descendants all = descendants_of(task);
	struct blob *suspects = all.count ? blob_create() : NULL;

	for (uint32_t i = 0; i < all.count; i++) {
		blob_put_u32(suspects, all.pids[i]);
		blob_put_u64(suspects, bytes_read_by(all.pids[i]));
	}
	return suspects;
}

pid_t speaker_among(const struct blob *suspects, size_t reply_size)
{
	struct reader reader = blob_reader(suspects);
	uint32_t found = 0;

	while (reader.size) {
		uint32_t pid = take_u32(&reader);

		if (bytes_read_by(pid) != take_u64(&reader) + reply_size)
			continue;
		if (found)
			return 0;
		found = pid;
	}
	return (pid_t)found;
}
