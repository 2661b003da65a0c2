#include "doctor/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"

struct binary {
	char *path;
	int fd;
	Elf *elf;
	GElf_Ehdr header;
};

struct section {
	Elf_Scn *handle;
	GElf_Shdr header;
	Elf_Data *data;
};

struct binary *binary_open(const char *path)
{
	struct binary *binary;
	struct stat status;
	int fd;

	/* Opening a device or a pipe could block, or have effects. */
	if (stat(path, &status))
		return NULL;
	errno = ENOEXEC;
	if (!S_ISREG(status.st_mode))
		return NULL;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);
	binary = must_calloc(1, sizeof(*binary));
	binary->path = must_strdup(path);
	binary->fd = fd;
	binary->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	/*
	 * The sections are listed last, so a file that is cut short has none.
	 */
	if (gelf_getehdr(binary->elf, &binary->header) &&
	    elf_nextscn(binary->elf, NULL))
		return binary;
	binary_close(binary);
	errno = ENOEXEC;
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	elf_end(binary->elf);
	close(binary->fd);
	free(binary->path);
	free(binary);
}

const char *binary_path(const struct binary *binary)
{
	return binary->path;
}

bool binary_is_for_same_machine(const struct binary *a, const struct binary *b)
{
	return a->header.e_machine == b->header.e_machine &&
	       a->header.e_ident[EI_CLASS] == b->header.e_ident[EI_CLASS];
}

static bool read_section(struct section *section)
{
	section->data = elf_getdata(section->handle, NULL);
	return gelf_getshdr(section->handle, &section->header) &&
	       section->data && section->data->d_buf;
}

/* Start from a zeroed section. */
static bool next_section(const struct binary *binary, uint32_t type,
			 struct section *section)
{
	while ((section->handle = elf_nextscn(binary->elf, section->handle)))
		if (gelf_getshdr(section->handle, &section->header) &&
		    section->header.sh_type == type && read_section(section))
			return true;
	return false;
}

const char *binary_dynamic_text(const struct binary *binary, int64_t tag,
				size_t nth)
{
	struct section section = { 0 };
	GElf_Dyn entry;

	if (!next_section(binary, SHT_DYNAMIC, &section))
		return NULL;
	for (int i = 0; gelf_getdyn(section.data, i, &entry); i++)
		if (entry.d_tag == tag && !nth--)
			return elf_strptr(binary->elf, section.header.sh_link,
					  entry.d_un.d_val);
	return NULL;
}

static bool find_in_table(const struct binary *binary, uint32_t table,
			  const char *name, GElf_Sym *symbol)
{
	struct section section = { 0 };

	if (!next_section(binary, table, &section))
		return false;
	for (int i = 0; gelf_getsym(section.data, i, symbol); i++) {
		const char *other = elf_strptr(
			binary->elf, section.header.sh_link, symbol->st_name);

		if (other && !strcmp(other, name))
			return true;
	}
	return false;
}

static bool find_definition(const struct binary *binary, const char *name,
			    GElf_Sym *symbol)
{
	return (find_in_table(binary, SHT_DYNSYM, name, symbol) ||
		find_in_table(binary, SHT_SYMTAB, name, symbol)) &&
	       symbol->st_shndx != SHN_UNDEF;
}

bool binary_defines(const struct binary *binary, const char *symbol)
{
	GElf_Sym found;

	return find_definition(binary, symbol, &found);
}

bool binary_imports(const struct binary *binary, const char *symbol)
{
	GElf_Sym found;

	return find_in_table(binary, SHT_DYNSYM, symbol, &found) &&
	       found.st_shndx == SHN_UNDEF;
}

static const char *bytes_of(const struct binary *binary, const char *name,
			    size_t *size)
{
	struct section section;
	GElf_Sym symbol;
	uint64_t offset;

	if (!find_definition(binary, name, &symbol))
		return NULL;
	section.handle = elf_getscn(binary->elf, symbol.st_shndx);
	if (!read_section(&section))
		return NULL;
	offset = symbol.st_value - section.header.sh_addr;
	if (offset > section.data->d_size ||
	    symbol.st_size > section.data->d_size - offset)
		return NULL;
	*size = symbol.st_size;
	return (const char *)section.data->d_buf + offset;
}

const char *binary_text_of(const struct binary *binary, const char *symbol)
{
	size_t size;
	const char *text = bytes_of(binary, symbol, &size);

	return text && memchr(text, '\0', size) ? text : NULL;
}

bool binary_number_of(const struct binary *binary, const char *symbol,
		      uint32_t *number)
{
	size_t size;
	const char *bytes = bytes_of(binary, symbol, &size);

	if (!bytes || size != sizeof(*number))
		return false;
	memcpy(number, bytes, size);
	return true;
}

bool binary_mentions(const struct binary *binary, const char *text)
{
	struct section section = { 0 };

	while (next_section(binary, SHT_PROGBITS, &section))
		if ((section.header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) ==
			    SHF_ALLOC &&
		    memmem(section.data->d_buf, section.data->d_size, text,
			   strlen(text)))
			return true;
	return false;
}
