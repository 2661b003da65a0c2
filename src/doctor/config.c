#include "doctor/config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "common/blob.h"

#define BLANKS " \t\r\n"

enum {
	INCLUDE_DEPTH_MAX = 16
};

char *path_beside(const char *other, const char *name)
{
	const char *slash = strrchr(other, '/');

	if (*name == '/' || !slash)
		return must_strdup(name);
	return must_format("%.*s/%s", (int)(slash - other), other, name);
}

static char *first_word(const char *text)
{
	const char *closing = *text == '"' ? strchr(text + 1, '"') : NULL;

	if (closing)
		return must_format("%.*s", (int)(closing - text - 1), text + 1);
	return must_format("%.*s", (int)strcspn(text, BLANKS), text);
}

static size_t length_without_blanks(const char *text)
{
	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	return length;
}

/* Slurm takes one key from a line. Returns the line, unless it is blank. */
static struct config_line *add_line(struct config *config, const char *text)
{
	struct config_line *line;
	size_t key_length;

	text += strspn(text, BLANKS);
	key_length = strcspn(text, BLANKS "=");
	if (!key_length)
		return NULL;
	line = must_calloc(1, sizeof(*line));
	line->key = must_format("%.*s", (int)key_length, text);
	text += key_length + strspn(text + key_length, BLANKS);
	if (*text == '=') {
		text += 1 + strspn(text + 1, BLANKS);
		line->value = must_format(
			"%.*s", (int)length_without_blanks(text), text);
	}
	line->word = first_word(text);
	DL_APPEND(config->lines, line);
	return line;
}

/*
 * Appends a line without its comment and its escapes. Returns whether it ends
 * in a backslash, which joins it to the next.
 */
static bool append_plain(struct blob *plain, const char *text)
{
	for (; *text && *text != '#'; text++) {
		if (*text == '\\') {
			text++;

			if (!text[strspn(text, BLANKS)])
				return true;
		}
		blob_print(plain, "%c", *text);
	}
	return false;
}

static bool read_file(struct config *config, const char *path, const char *top,
		      int depth);

/* Slurm puts the cluster's name for %c, and starts from slurm.conf's folder. */
static void include(struct config *config, const char *name, const char *top,
		    int depth)
{
	const char *mark = strstr(name, "%c");
	char *full = mark ? must_format("%.*s%s%s", (int)(mark - name), name,
					config_get(config, "ClusterName", ""),
					mark + 2)
			  : must_strdup(name);
	char *path = path_beside(top, full);

	if (depth < INCLUDE_DEPTH_MAX)
		read_file(config, path, top, depth + 1);
	free(path);
	free(full);
}

static bool read_file(struct config *config, const char *path, const char *top,
		      int depth)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t size = 0;

	if (!file)
		return false;
	while (!feof(file) && !ferror(file)) {
		struct blob *plain = blob_create();
		const struct config_line *line;

		while (getline(&text, &size, file) > 0 &&
		       append_plain(plain, text))
			continue;
		line = add_line(config, blob_text(plain));
		if (line && !line->value && !strcasecmp(line->key, "include"))
			include(config, line->word, top, depth);
		blob_drop(plain);
	}
	free(text);
	fclose(file);
	return true;
}

bool config_read_file(struct config *config, const char *path)
{
	return read_file(config, path, path, 0);
}

void config_read_text(struct config *config, char *text)
{
	for (const char *line; (line = strsep(&text, "\n"));)
		if (!strstr(line, "= (null)"))
			add_line(config, line);
}

const char *config_get(const struct config *config, const char *key,
		       const char *fallback)
{
	const struct config_line *line;

	DL_FOREACH(config->lines, line)
		if (line->value && *line->word && !strcasecmp(line->key, key))
			fallback = line->word;
	return fallback;
}

void config_clear(struct config *config)
{
	struct config_line *line, *next;

	DL_FOREACH_SAFE(config->lines, line, next) {
		free(line->key);
		free(line->value);
		free(line->word);
		free(line);
	}
	config->lines = NULL;
}
