#include <arpa/inet.h>
#include <errno.h>
#include <unistd.h>

#include "sockets.h"

enum {
	RANGE_SIZE = 4
};

TEST(a_port_range_is_two_ordered_ports)
{
	static const char *const malformed[] = {
		"",	"5",	 "5-",	    "-5",   "0-5",	    "6-5",
		"5-6x", "5 - 6", "1-65536", "+5-6", "1-4294967298", "5-6-7",
	};
	struct port_range range;

	EXPECT(port_range_parse("60001-65535", &range));
	EXPECT(range.low == 60001 && range.high == 65535);
	EXPECT(port_range_parse("7-7", &range) && range.high == 7);
	for (size_t i = 0; i < COUNT_OF(malformed); i++)
		ck_assert_msg(!port_range_parse(malformed[i], &range),
			      "\"%s\" parses", malformed[i]);
}

TEST(ranks_get_the_top_of_the_range_and_leave_room_for_sruns)
{
	EXPECT(!port_range_for_ranks((struct port_range){ 0 }).low);
	for (int size = 1; size <= 5000; size++) {
		struct port_range all = { UINT16_MAX - size + 1, UINT16_MAX };
		struct port_range ranks = port_range_for_ranks(all);
		int kept = ranks.low - all.low;

		EXPECT(ranks.high == all.high && kept >= 0 && kept < size);
		EXPECT(kept >= size / 4 && (size <= 8 || kept >= 8));
		EXPECT(size < 16 || kept <= size / 2);
	}
}

static int listen_within(struct port_range range)
{
	struct sockaddr_storage address = loopback_address();
	int fd = listen_in_range(&address, range);

	EXPECT(fd < 0 || (address_port(&address) >= range.low &&
			  address_port(&address) <= range.high));
	return fd;
}

/* Below the ports that the kernel hands out, where others might take one. */
static struct port_range fill_a_range(int fds[RANGE_SIZE])
{
	for (uint16_t low = 20000 + getpid() % 2000 * RANGE_SIZE;;
	     low += RANGE_SIZE) {
		struct port_range range = { low, low + RANGE_SIZE - 1 };
		int held = 0;

		while (held < RANGE_SIZE &&
		       (fds[held] = listen_within(range)) >= 0)
			held++;
		if (held == RANGE_SIZE)
			return range;
		EXPECT(low < 30000);
		while (held)
			close(fds[--held]);
	}
}

TEST(a_range_is_used_to_its_last_port_and_then_says_so)
{
	int fds[RANGE_SIZE];
	struct port_range range = fill_a_range(fds);

	EXPECT(listen_within(range) < 0 && errno == EADDRINUSE);
	EXPECT(!ports_are_free(loopback_address(), range, 1));
	for (int i = 0; i < RANGE_SIZE; i++) {
		close(fds[i]);
		EXPECT(ports_are_free(loopback_address(), range, 1));
		EXPECT(!ports_are_free(loopback_address(), range, 2));
		EXPECT(listen_within(range) >= 0);
	}
}

TEST(a_plan_starts_with_its_reserved_ports)
{
	int fds[RANGE_SIZE];
	struct port_plan plan = { .range = fill_a_range(fds),
				  .reserved_count = 1 };
	struct sockaddr_storage address = loopback_address();

	plan.reserved[0] =
		(struct port_range){ plan.range.high, plan.range.high };
	for (int i = 0; i < RANGE_SIZE; i++)
		close(fds[i]);
	for (int i = 0; i < RANGE_SIZE; i++) {
		EXPECT(listen_by_plan(&address, &plan) >= 0);
		EXPECT((address_port(&address) == plan.range.high) == !i);
	}
	EXPECT(listen_by_plan(&address, &plan) < 0 && errno == EADDRINUSE);
}

/* Only formats the address. */
static const char *routable(int family, const char *text)
{
	static char host[INET6_ADDRSTRLEN];
	struct sockaddr_storage address = { .ss_family = family };
	void *v4 = &((struct sockaddr_in *)&address)->sin_addr;
	void *v6 = &((struct sockaddr_in6 *)&address)->sin6_addr;

	EXPECT(inet_pton(family, text, family == AF_INET ? v4 : v6) == 1);
	return address_print_routable(&address, host) ? host : NULL;
}

TEST(loopback_addresses_are_not_routable)
{
	EXPECT(!routable(AF_INET, "127.0.1.1") && !routable(AF_INET6, "::1"));
	EXPECT(!routable(AF_INET6, "::ffff:127.0.0.1"));
	ck_assert_pstr_eq(routable(AF_INET, "192.0.2.7"), "192.0.2.7");
	ck_assert_pstr_eq(routable(AF_INET6, "::ffff:192.0.2.7"), "192.0.2.7");
	ck_assert_pstr_eq(routable(AF_INET6, "2001:db8::1"), "2001:db8::1");
}
