#include "glue/output.h"

#include <dirent.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "common/number.h"
#include "net/ports.h"

/* An array of them. */
static struct blob *list_sockets(void)
{
	struct blob *fds = blob_create();
	DIR *folder = opendir("/proc/self/fd");
	const struct dirent *entry;
	struct stat status;
	uint32_t fd;

	while (folder && (entry = readdir(folder)))
		if (parse_u32(entry->d_name, &fd) && !fstat((int)fd, &status) &&
		    S_ISSOCK(status.st_mode))
			blob_put(fds, &fd, sizeof(fd));
	if (folder)
		closedir(folder);
	return fds;
}

struct rankset output_list_other_fds(void)
{
	struct blob *fds = list_sockets();
	struct rankset set = { 0 };

	if (fds->size)
		set = rankset_of((uint32_t *)fds->data,
				 fds->size / sizeof(uint32_t));
	blob_drop(fds);
	return set;
}

static uint16_t port_of(int fd)
{
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address);

	getsockname(fd, (struct sockaddr *)&address, &size);
	return address_port(&address);
}

bool output_is_unread(const struct rankset *other_fds, uint16_t hub_port)
{
	struct blob *list = list_sockets();
	const uint32_t *fds = (const uint32_t *)list->data;
	int unread = 0;

	for (size_t i = 0; i < list->size / sizeof(*fds) && !unread; i++)
		if (!rankset_has(other_fds, fds[i]) &&
		    port_of((int)fds[i]) != hub_port)
			ioctl((int)fds[i], FIONREAD, &unread);
	blob_drop(list);
	return unread;
}

void output_send_at_once(void)
{
	struct blob *list = list_sockets();
	const uint32_t *fds = (const uint32_t *)list->data;

	for (size_t i = 0; i < list->size / sizeof(*fds); i++)
		setsockopt((int)fds[i], IPPROTO_TCP, TCP_NODELAY, &(int){ 1 },
			   sizeof(int));
	blob_drop(list);
}

bool is_null_device(int fd)
{
	struct stat own, null;

	return !fstat(fd, &own) && !stat("/dev/null", &null) &&
	       S_ISCHR(own.st_mode) && own.st_rdev == null.st_rdev;
}
