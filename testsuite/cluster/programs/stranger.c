/*
 * What another user, who lacks the step's secret, can try on the test's hosts:
 *
 *	idle HOST PORT COUNT READY DONE	holds connections, from file to file
 *	scan HOST FIRST LAST		sends noise to each open port
 *	record PORT FILE		saves a handshake's response, as root
 *	replay HOST PORT FILE		prints how many bytes came back
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <net/ethernet.h>
#include <netdb.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/handshake.h"

static long number(const char *text)
{
	return strtol(text, NULL, 10);
}

static int call(const char *host, long port)
{
	struct addrinfo hints = { .ai_family = AF_INET }, *found;
	struct sockaddr_in address;
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || getaddrinfo(host, NULL, &hints, &found))
		errx(1, "cannot call %s", host);
	memcpy(&address, found->ai_addr, sizeof(address));
	freeaddrinfo(found);
	address.sin_port = htons(port);
	if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	close(fd);
	return -1;
}

static void idle(char **argv)
{
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	for (long i = 0; i < number(argv[2]); i++)
		if (call(argv[0], number(argv[1])) < 0)
			err(1, "connection %ld", i);
	if (creat(argv[3], 0644) < 0)
		err(1, "%s", argv[3]);
	while (access(argv[4], F_OK))
		usleep(20000);
}

static void scan(char **argv)
{
	char noise[200];

	for (long port = number(argv[1]); port <= number(argv[2]); port++) {
		int fd = call(argv[0], port);

		if (fd < 0)
			continue;
		if (getrandom(noise, sizeof(noise), 0) > 0)
			send(fd, noise, sizeof(noise), MSG_NOSIGNAL);
		close(fd);
		printf("%ld\n", port);
	}
}

static void record(char **argv)
{
	int tap = socket(AF_PACKET, SOCK_DGRAM, htons(ETH_P_IP));
	_Alignas(struct iphdr) unsigned char packet[2048];
	ssize_t size;

	if (tap < 0 || creat("recording", 0644) < 0)
		err(1, "cannot record");
	while ((size = recv(tap, packet, sizeof(packet), 0)) > 0) {
		const struct iphdr *ip = (const struct iphdr *)packet;
		const struct tcphdr *tcp =
			(const struct tcphdr *)(packet + 4 * ip->ihl);
		const unsigned char *body =
			(const unsigned char *)tcp + 4 * tcp->doff;

		if (ip->protocol != IPPROTO_TCP ||
		    ntohs(tcp->dest) != number(argv[0]) ||
		    packet + size - body != HANDSHAKE_FRAME_MAX)
			continue;
		if (write(creat(argv[1], 0644), body, HANDSHAKE_FRAME_MAX) < 0)
			err(1, "%s", argv[1]);
		return;
	}
}

static void replay(char **argv)
{
	int fd = call(argv[0], number(argv[1]));
	char bytes[HANDSHAKE_FRAME_MAX];
	ssize_t size, total = 0;

	if (fd < 0 ||
	    read(open(argv[2], O_RDONLY), bytes, sizeof(bytes)) !=
		    sizeof(bytes) ||
	    write(fd, bytes, sizeof(bytes)) != sizeof(bytes))
		err(1, "cannot replay");
	while ((size = read(fd, bytes, sizeof(bytes))) > 0)
		total += size;
	printf("%zd\n", total);
}

int main(int argc, char **argv)
{
	if (argc == 7 && !strcmp(argv[1], "idle"))
		idle(argv + 2);
	else if (argc == 5 && !strcmp(argv[1], "scan"))
		scan(argv + 2);
	else if (argc == 4 && !strcmp(argv[1], "record"))
		record(argv + 2);
	else if (argc == 5 && !strcmp(argv[1], "replay"))
		replay(argv + 2);
	else
		errx(2, "see the top of stranger.c");
	return 0;
}
