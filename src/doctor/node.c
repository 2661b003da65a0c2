/* What a host that runs slurmd needs besides wireup's files. */
#include <errno.h>
#include <limits.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/loopback.h"
#include "common/number.h"
#include "doctor/checks.h"
#include "net/ports.h"

/* Each of these three returns 0, or an errno. */
static int try_pidfd(void)
{
	int fd = pidfd_open(getpid(), 0);

	return fd < 0 ? errno : close(fd);
}

/* As the server does, it asks the kernel who is calling. */
static int try_tcp_diag(void)
{
	struct sockaddr_storage address;
	int listener = listen_on_loopback(&address);
	int caller = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int result = 0;

	errno = ENOENT;
	if (listener < 0 ||
	    connect(caller, (struct sockaddr *)&address, sizeof(address)) ||
	    loopback_screen_callers(listener, geteuid()) != CALLER_USER)
		result = errno ? errno : ENOENT;
	close(caller);
	close(listener);
	return result;
}

/* In a child, since a filter cannot be taken off. */
static int try_seccomp(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(-seccomp_load(seccomp_init(SCMP_ACT_ALLOW)));
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static void check_kernel(struct host *host)
{
	static const struct {
		const char *name;
		int (*attempt)(void);
		const char *advice;
	} features[] = {
		{ "pidfd", try_pidfd,
		  "boot Linux 5.4 or later; in a container, allow pidfd_open" },
		{ "tcp_diag", try_tcp_diag,
		  "run \"modprobe tcp_diag\", and let TCP on 127.0.0.1 through any firewall" },
		{ "seccomp", try_seccomp,
		  "boot a kernel with CONFIG_SECCOMP_FILTER; in a container, allow seccomp" },
	};

	for (size_t i = 0; i < COUNT_OF(features); i++) {
		int error = features[i].attempt();

		if (!error)
			continue;
		found_problem(host->findings, TOPIC_KERNEL,
			      "%s does not work: %s", features[i].name,
			      strerror(error));
		findings_advise(host->findings, "%s", features[i].advice);
	}
	found_ok(host->findings, TOPIC_KERNEL, "pidfd, tcp_diag and seccomp");
}

/* Puts the node's name for %n and the host's for %h. The caller frees it. */
static char *expand_path(const char *pattern, const char *node_name)
{
	char host_name[HOST_NAME_MAX + 1] = "", *path;
	struct blob *blob = blob_create();

	gethostname(host_name, sizeof(host_name));
	host_name[strcspn(host_name, ".")] = '\0';
	for (const char *next = pattern; *next; next++) {
		if (*next == '%' && (next[1] == 'n' || next[1] == 'h'))
			blob_print(blob, "%s",
				   *++next == 'n' ? node_name : host_name);
		else
			blob_print(blob, "%c", *next);
	}
	path = must_strdup(blob_text(blob));
	blob_drop(blob);
	return path;
}

/* Slurm then gives each job folders that only its user can write to. */
static bool has_private_folders(const struct host *host)
{
	const char *type = config_get(
		&host->slurm_conf, "NamespaceType",
		config_get(&host->slurm_conf, "JobContainerType", "none"));

	return getenv("SLURM_JOB_ID") && !strstr(type, "none");
}

/* Returns 0, or why a user's server could not keep its files there. */
static int try_folder(const struct host *host, const char *folder)
{
	char *trial = must_format("%s/wireup-doctor.XXXXXX", folder);
	int error = mkdtemp(trial) && !rmdir(trial) ? 0 : errno;
	struct statvfs disk;
	struct stat status;

	free(trial);
	/* A file system without a size has no blocks at all. */
	if (!error && !statvfs(folder, &disk) && disk.f_blocks &&
	    !disk.f_bavail)
		return ENOSPC;
	/* That root can write there says nothing of users. */
	if (!error && !geteuid() && !has_private_folders(host) &&
	    !stat(folder, &status) && !(status.st_mode & S_IWOTH) &&
	    !(status.st_mode & S_IWGRP && status.st_gid))
		return EACCES;
	return error;
}

/* It names the pattern, so that all nodes' findings read the same. */
static void check_scratch(struct host *host, const char *node_name)
{
	bool is_own = *host->site.scratch;
	const char *pattern =
		is_own ? host->site.scratch
		       : config_get(&host->slurm_conf, "TmpFS", "/tmp");
	const char *key = is_own ? site_key_name(SITE_SCRATCH) : "TmpFS";
	char *folder = expand_path(pattern, node_name);
	int error = try_folder(host, folder);

	free(folder);
	if (!error) {
		found_ok(host->findings, TOPIC_SCRATCH, "%s", pattern);
		return;
	}
	found_problem(host->findings, TOPIC_SCRATCH,
		      "users cannot write to %s (%s): %s", pattern, key,
		      strerror(error));
	findings_advise(host->findings, "%s, or set %s in mpi.conf to another",
			error == ENOSPC ? "make room in that folder"
					: "make that folder with mode 1777",
			site_key_name(SITE_SCRATCH));
}

static void check_network(struct host *host)
{
	char *networks = site_print(&host->site, SITE_NETWORK);

	if (networks &&
	    !attachment_find(&host->site.networks).address.ss_family) {
		found_problem(host->findings, TOPIC_NETWORK,
			      "no address on WireupNetwork=%s", networks);
		findings_advise(
			host->findings,
			"bring that interface up, or add this node's network to the key");
	} else if (networks) {
		found_ok(host->findings, TOPIC_NETWORK, "an address on %s",
			 networks);
	}
	free(networks);
}

/* A slurmd that has not loaded the plugin hangs on a step that asks for it. */
static void check_slurmd(struct host *host)
{
	struct answer answer = slurm_ask("scontrol", "show", "slurmd", NULL);
	const char *boot = strstr(answer.text, "Boot time");
	uint32_t started;
	bool is_older;

	if (boot)
		boot += strcspn(boot, "0123456789\n");
	is_older = boot && scan_u32(&boot, &started) &&
		   started < host->plugin_time;
	/* There "scontrol reconfigure" loads it too, and leaves no sign. */
	if (is_older && strverscmp(host->plugin_release, "23.11") < 0) {
		found_note(
			host->findings, TOPIC_TRIAL,
			"none, as slurmd is older than the plugin: unless it has been reconfigured since, restart it");
	} else if (is_older) {
		found_warning(
			host->findings, TOPIC_SLURM,
			"slurmd has run since before the plugin was installed");
		findings_advise(
			host->findings,
			"restart it: it loads plugins only as it starts");
	}
	answer_clear(&answer);
}

void check_node(struct host *host, const char *node_name)
{
	if (host->plugin_time)
		check_slurmd(host);
	check_kernel(host);
	check_scratch(host, node_name);
	check_network(host);
}
