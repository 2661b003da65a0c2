#include "common/spawn.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

struct spawn_app *spawn_add_app(struct spawn *spawn)
{
	size_t count = spawn->app_count++;

	if (!(count & (count - 1)))
		spawn->apps = must_realloc(
			spawn->apps, (2 * count + 1) * sizeof(*spawn->apps));
	spawn->apps[count] = (struct spawn_app){ 0 };
	return &spawn->apps[count];
}

void spawn_set(char **field, const char *text)
{
	char *copy = text && *text ? must_strdup(text) : NULL;

	free(*field);
	*field = copy;
}

void spawn_app_setenv(struct spawn_app *app, const char *entry)
{
	texts_print(&app->edits, "%c:%s", ENV_SET, entry);
}

void spawn_app_setenv_lines(struct spawn_app *app, const char *lines)
{
	char *copy = must_strdup(lines);
	char *rest = copy, *line;

	while ((line = strtok_r(rest, "\r\n", &rest)))
		spawn_app_setenv(app, line);
	free(copy);
}

void spawn_clear(struct spawn *spawn)
{
	for (uint32_t i = 0; i < spawn->app_count; i++) {
		struct spawn_app *app = &spawn->apps[i];

		texts_clear(&app->argv);
		texts_clear(&app->edits);
		free(app->hosts);
		free(app->host_file);
		free(app->wdir);
		free(app->path);
	}
	free(spawn->apps);
	texts_clear(&spawn->preputs);
	texts_clear(&spawn->wrapper);
	free(spawn->home);
	free(spawn->gpus);
	*spawn = (struct spawn){ 0 };
}

static bool is_edit(const char *edit)
{
	return strlen(edit) > 2 && edit[2] != '=' && strchr(edit + 2, '=');
}

const char *spawn_check(const struct spawn *spawn)
{
	uint64_t ranks = 0;

	if (spawn->flaw)
		return spawn->flaw;
	for (uint32_t i = 0; i < spawn->app_count; i++) {
		const struct spawn_app *app = &spawn->apps[i];

		if (!app->argv.count || !*app->argv.each[0])
			return "it names no program";
		if (!app->count)
			return "each program needs at least one rank";
		for (uint32_t k = 0; k < app->edits.count; k++)
			if (!is_edit(app->edits.each[k]))
				return "a variable is not of the form NAME=VALUE";
		ranks += app->count;
	}
	if (spawn->preputs.count % 2)
		return "a key for the children has no value";
	if (ranks > SPAWN_RANKS_MAX)
		return "it asks for more ranks than any step can have";
	return ranks ? NULL : "it names no program";
}

uint32_t spawn_rank_count(const struct spawn *spawn)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < spawn->app_count; i++)
		count += spawn->apps[i].count;
	return count;
}

const struct spawn_app *spawn_app_of(const struct spawn *spawn, uint32_t rank)
{
	for (uint32_t i = 0; i < spawn->app_count; i++) {
		if (rank < spawn->apps[i].count)
			return &spawn->apps[i];
		rank -= spawn->apps[i].count;
	}
	return NULL;
}

char *spawn_app_folder(const struct spawn *spawn, const struct spawn_app *app)
{
	const char *home = spawn->home ? spawn->home : "/";

	if (app->wdir && *app->wdir != '/')
		return must_format("%s/%s", home, app->wdir);
	return must_strdup(app->wdir ? app->wdir : home);
}

static bool sets(const char *edit, const char *start)
{
	return !strncmp(edit + 2, start, strlen(start)) &&
	       edit[2 + strlen(start)];
}

/* Each library hands its children the port at which it will wait. */
bool spawn_is_of_mpi(const struct spawn *spawn)
{
	const struct texts *edits = &spawn->apps[0].edits;

	for (uint32_t i = 0; i < spawn->preputs.count; i += 2)
		if (!strcmp(spawn->preputs.each[i], "PARENT_ROOT_PORT_NAME"))
			return true;
	for (uint32_t i = 0; i < edits->count; i++)
		if (sets(edits->each[i], "OMPI_PARENT_PORT=") ||
		    sets(edits->each[i], "PARENT_ROOT_PORT_NAME="))
			return true;
	return false;
}

static void put_optional(struct blob *blob, const char *text)
{
	blob_put_string(blob, text ? text : "");
}

void spawn_encode(const struct spawn *spawn, struct blob *blob)
{
	blob_put_u32(blob, spawn->parent_step);
	blob_put_u32(blob, spawn->parent_rank);
	blob_put_u32(blob, spawn->parent_survives);
	blob_put_u32(blob, spawn->bound_cpus);
	blob_put_u32(blob, spawn->is_contained);
	put_optional(blob, spawn->home);
	put_optional(blob, spawn->gpus);
	texts_encode(&spawn->wrapper, blob);
	texts_encode(&spawn->preputs, blob);
	for (uint32_t i = 0; i < spawn->app_count; i++) {
		const struct spawn_app *app = &spawn->apps[i];

		blob_put_u32(blob, app->count);
		texts_encode(&app->argv, blob);
		texts_encode(&app->edits, blob);
		put_optional(blob, app->hosts);
		put_optional(blob, app->wdir);
		put_optional(blob, app->path);
	}
}

bool spawn_decode(struct reader bytes, struct spawn *spawn)
{
	*spawn = (struct spawn){ 0 };
	if (bytes.size > SPAWN_SIZE_MAX)
		return false;
	spawn->parent_step = take_u32(&bytes);
	spawn->parent_rank = take_u32(&bytes);
	spawn->parent_survives = take_u32(&bytes);
	spawn->bound_cpus = take_u32(&bytes);
	spawn->is_contained = take_u32(&bytes);
	spawn_set(&spawn->home, take_string(&bytes));
	spawn_set(&spawn->gpus, take_string(&bytes));
	spawn->wrapper = texts_decode(&bytes);
	spawn->preputs = texts_decode(&bytes);
	while (bytes.size && !bytes.failed) {
		struct spawn_app *app = spawn_add_app(spawn);

		app->count = take_u32(&bytes);
		app->argv = texts_decode(&bytes);
		app->edits = texts_decode(&bytes);
		spawn_set(&app->hosts, take_string(&bytes));
		spawn_set(&app->wdir, take_string(&bytes));
		spawn_set(&app->path, take_string(&bytes));
	}
	return !bytes.failed && !spawn_check(spawn);
}

char *spawn_to_text(struct reader encoded)
{
	size_t size = sodium_base64_encoded_len(encoded.size, BASE64);

	return sodium_bin2base64(must_calloc(size, 1), size, encoded.data,
				 encoded.size, BASE64);
}

bool spawn_from_text(const char *text, struct spawn *spawn)
{
	size_t length = strlen(text), size = 0;
	uint8_t *bytes = must_calloc(length + 1, 1);
	bool valid;

	if (sodium_base642bin(bytes, length, text, length, NULL, &size, NULL,
			      BASE64))
		size = 0;
	valid = spawn_decode(reader_of(bytes, size), spawn);
	free(bytes);
	return valid;
}
