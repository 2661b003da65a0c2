/* No address here is ever dialled. */
#include <arpa/inet.h>

#include "common/site.h"
#include "harness.h"

static struct sockaddr_storage address_of(const char *text)
{
	char *mapped =
		must_format("%s%s", strchr(text, ':') ? "" : "::ffff:", text);
	struct in6_addr host;

	EXPECT(inet_pton(AF_INET6, mapped, &host) == 1);
	free(mapped);
	return address_of_host(host);
}

static struct attachment attach(const char *setting)
{
	static struct {
		char name[IF_NAMESIZE];
		const char *address, *mask;
		unsigned int flags;
	} host[] = {
		{ "lo", "127.0.0.1", "255.0.0.0", IFF_UP },
		{ "docker0", "172.17.0.1", "255.255.0.0", IFF_UP },
		{ "ib0", "fe80::7", "ffff:ffff:ffff:ffff::", IFF_UP },
		{ "ib0", "fd00:1::7", "ffff:ffff:ffff:ffff::", IFF_UP },
		{ "ib0", "10.1.2.7", "255.255.254.0", IFF_UP },
		{ "ib1", "10.2.0.7", "255.255.0.0", 0 },
	};
	struct sockaddr_storage addresses[COUNT_OF(host)][2];
	/* The last has no address. */
	struct ifaddrs list[COUNT_OF(host) + 1] = { 0 };
	struct site site = site_defaults();

	for (size_t i = 0; i < COUNT_OF(host); i++) {
		addresses[i][0] = address_of(host[i].address);
		addresses[i][1] = address_of(host[i].mask);
		list[i] = (struct ifaddrs){
			.ifa_next = &list[i + 1],
			.ifa_name = host[i].name,
			.ifa_flags = host[i].flags,
			.ifa_addr = (struct sockaddr *)&addresses[i][0],
			.ifa_netmask = (struct sockaddr *)&addresses[i][1],
		};
	}
	EXPECT(site_set(&site, SITE_NETWORK, setting));
	return attachment_among(&site.networks, list);
}

static bool chooses(const char *setting, const char *text)
{
	struct attachment attachment = attach(setting);
	struct in6_addr chosen = address_to_host(&attachment.address);
	struct sockaddr_storage address = address_of(text);
	struct in6_addr expected = address_to_host(&address);

	return IN6_ARE_ADDR_EQUAL(&chosen, &expected);
}

static bool reaches(const char *setting, const char *text)
{
	struct attachment attachment = attach(setting);
	struct sockaddr_storage address = address_of(text);

	return attachment_reaches(&attachment, &address);
}

TEST(a_host_takes_its_address_on_the_first_network_that_it_is_on)
{
	EXPECT(chooses("IB0", "10.1.2.7"));
	EXPECT(chooses("10.0.0.0/8", "10.1.2.7"));
	EXPECT(chooses("::/0", "fd00:1::7"));
	EXPECT(chooses("ib1,eth9,fd00:1::/32,docker0", "fd00:1::7"));
	EXPECT(!attach("ib1,lo,10.2.0.0/16,fe80::/10").address.ss_family);
}

TEST(an_interface_reaches_its_own_subnets_and_no_others)
{
	EXPECT(reaches("ib0", "10.1.3.254") && reaches("ib0", "fd00:1::9"));
	EXPECT(!reaches("ib0", "10.1.4.1") && !reaches("ib0", "172.17.0.1"));
	EXPECT(!reaches("ib0", "fd00:2::7") && !reaches("ib0", "fe80::9"));
}

TEST(the_widest_subnets_reach_no_local_or_group_address)
{
	static const char *const special[] = {
		"0.0.0.0",   "127.0.0.1",	"169.254.0.9",
		"224.0.0.1", "255.255.255.255", "::",
		"::1",	     "fe80::1",		"ff02::1"
	};

	EXPECT(reaches("0.0.0.0/0", "192.0.2.1") &&
	       !reaches("::/0", "192.0.2.1"));
	for (size_t i = 0; i < COUNT_OF(special); i++)
		EXPECT(!reaches("0.0.0.0/0,::/0", special[i]));
}

SEEDED_TEST(a_subnet_ends_at_its_prefix, 200)
{
	uint32_t bits = 8 + random_below(25), flipped = random_below(32);
	uint32_t base = 10U << 24 | random_below(1 << 24);
	char *setting = must_format(
		"%s/%u", inet_ntoa((struct in_addr){ htonl(base) }), bits);
	struct in_addr other = { htonl(base ^ 1U << (31 - flipped)) };

	EXPECT(reaches(setting, inet_ntoa(other)) == (flipped >= bits));
	free(setting);
}
