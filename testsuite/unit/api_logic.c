/* The parts of libwireup that do no I/O. */
#include <check.h>
#include <errno.h>
#include <stdlib.h>

#include "api/address.h"
#include "api/arbiter.h"
#include "api/card.h"
#include "api/events.h"

START_TEST(port_ranges_parse)
{
	struct port_range range;

	ck_assert_int_eq(port_range_parse(&range, "1-65535"), 0);
	ck_assert(range.low == 1 && range.high == 65535);
	ck_assert_int_eq(port_range_parse(&range, "7-7"), 0);
	ck_assert(range.low == 7 && range.high == 7);
	ck_assert_int_eq(port_range_parse(&range, NULL), 0);
	ck_assert(range.low == 0 && range.high == 0);
}
END_TEST

START_TEST(bad_port_ranges_are_named)
{
	static const char *const bad[] = { "7",	   "7-",	  "-7",
					   "0-7",  "1-65536",	  "9-3",
					   "1-2x", "1--2",	  " 1-2",
					   "1-+2", "1-4294967298" };
	struct port_range range;

	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++) {
		ck_assert_int_eq(port_range_parse(&range, bad[i]), -EINVAL);
		ck_assert_ptr_nonnull(strstr(wireup_error(), bad[i]));
	}
}
END_TEST

static int merit(const char *candidate, const char *node)
{
	union address address, node_address;

	ck_assert_int_eq(address_parse(&address, candidate), 0);
	ck_assert_int_eq(address_parse(&node_address, node), 0);
	return address_merit(&address, &node_address);
}

START_TEST(reachable_addresses_come_first)
{
	ck_assert_int_gt(merit("fd00::1", "fd00::1"),
			 merit("10.0.0.1", "fd00::1"));
	ck_assert_int_gt(merit("10.0.0.2", "10.0.0.2"),
			 merit("10.0.0.1", "10.0.0.2"));
	ck_assert_int_gt(merit("10.0.0.1", NULL), merit("fd00::1", NULL));
	ck_assert_int_gt(merit("fd00::1", NULL), merit("169.254.0.1", NULL));
	ck_assert_int_gt(merit("169.254.0.1", NULL), merit("::1", NULL));
	ck_assert_int_gt(merit("127.0.0.1", NULL), merit("fe80::1", NULL));
	ck_assert_int_gt(merit("10.0.0.1", "127.0.1.1"),
			 merit("127.0.1.1", "127.0.1.1"));
}
END_TEST

START_TEST(a_handshake_fits_verbs_and_survives_padding)
{
	struct handshake sent = { 70000, 2, 3 }, got;
	uint8_t data[55] = { 0 };
	struct key key;

	ck_assert_uint_le(HANDSHAKE_SIZE, sizeof(data));
	ck_assert_int_eq(key_generate(&key), 0);
	handshake_encode(&sent, HANDSHAKE_REQUEST, &key, data);
	ck_assert(handshake_decode(&got, HANDSHAKE_REQUEST, &key, data,
				   sizeof(data)));
	ck_assert_mem_eq(&got, &sent, sizeof(got));
}
END_TEST

START_TEST(any_other_handshake_is_refused)
{
	struct handshake sent = { 1, 1, 0 }, got;
	uint8_t data[HANDSHAKE_SIZE];
	struct key key, other;

	ck_assert(!key_generate(&key) && !key_generate(&other));
	handshake_encode(&sent, HANDSHAKE_REQUEST, &key, data);
	ck_assert(!handshake_decode(&got, HANDSHAKE_REQUEST, &other, data,
				    sizeof(data)));
	ck_assert(!handshake_decode(&got, HANDSHAKE_ACCEPT, &key, data,
				    sizeof(data)));
	ck_assert(!handshake_decode(&got, HANDSHAKE_REQUEST, &key, data,
				    sizeof(data) - 1));
	for (size_t bit = 0; bit < 8 * sizeof(data); bit++) {
		data[bit / 8] ^= 1 << bit % 8;
		ck_assert(!handshake_decode(&got, HANDSHAKE_REQUEST, &key, data,
					    sizeof(data)));
		data[bit / 8] ^= 1 << bit % 8;
	}
}
END_TEST

START_TEST(a_full_card_decodes_and_no_part_of_it_does)
{
	struct card sent = { .address_size = sizeof(sent.address) };
	struct card got = { 0 };
	uint8_t data[CARD_MAX_SIZE];
	size_t size;

	memset(sent.address, 1, sizeof(sent.address));
	memset(&sent.key, 2, sizeof(sent.key));
	memset(sent.host, 'h', sizeof(sent.host) - 1);
	memset(sent.provider, 'p', sizeof(sent.provider) - 1);
	memset(sent.failure, 'f', sizeof(sent.failure) - 1);
	size = card_encode(&sent, data);
	ck_assert(card_decode(&got, data, size));
	ck_assert_uint_eq(got.address_size, sent.address_size);
	ck_assert_mem_eq(got.address, sent.address, sizeof(got.address));
	ck_assert_mem_eq(&got.key, &sent.key, sizeof(got.key));
	ck_assert_str_eq(got.host, sent.host);
	ck_assert_str_eq(got.provider, sent.provider);
	ck_assert_str_eq(got.failure, sent.failure);
	for (size_t part = 0; part < size; part++)
		ck_assert(!card_decode(&got, data, part));

	/* No byte, whatever its place, makes a field overflow. */
	for (size_t i = 0; i < size; i++) {
		uint8_t original = data[i];

		data[i] = 0xff;
		if (card_decode(&got, data, size))
			ck_assert(got.address_size <= sizeof(got.address) &&
				  memchr(got.host, 0, sizeof(got.host)));
		data[i] = original;
	}
}
END_TEST

static enum verdict verdict(enum link_state state, struct handshake ours,
			    struct handshake request)
{
	return arbitrate(state, &ours, &request);
}

START_TEST(of_crossing_requests_the_lower_ranks_wins)
{
	struct handshake low = { .rank = 1, .serial = 1 };
	struct handshake high = { .rank = 2, .serial = 1 };

	ck_assert(verdict(LINK_DIALING, high, low) == VERDICT_ACCEPT);
	ck_assert(verdict(LINK_DIALING, low, high) == VERDICT_HOLD);
	ck_assert(verdict(LINK_FAILED, low, high) == VERDICT_ACCEPT);
	low.seen = high.serial;
	ck_assert(verdict(LINK_UP, low, high) == VERDICT_REJECT);
}
END_TEST

START_TEST(a_request_counts_once)
{
	struct handshake ours = { .rank = 0, .seen = 4 };
	struct handshake replayed = { .rank = 1, .serial = 4 };

	for (enum link_state state = LINK_IDLE; state <= LINK_DOWN; state++)
		ck_assert(verdict(state, ours, replayed) == VERDICT_REJECT);
}
END_TEST

START_TEST(the_next_connection_waits_for_this_one)
{
	struct handshake ours = { .rank = 2, .serial = 1 };
	struct handshake next = { .rank = 1, .serial = 1, .seen = 1 };

	for (enum link_state state = LINK_DIALING; state <= LINK_DOWN; state++)
		ck_assert(verdict(state, ours, next) == VERDICT_HOLD);
	ck_assert(verdict(LINK_IDLE, ours, next) == VERDICT_ACCEPT);
}
END_TEST

START_TEST(a_rank_accepts_only_its_own_latest_request)
{
	struct handshake ours = { .rank = 3, .serial = 2 };
	struct handshake given_up = { .rank = 3, .serial = 1 };

	ck_assert(verdict(LINK_DIALING, ours, ours) == VERDICT_ACCEPT);
	ck_assert(verdict(LINK_DIALING, ours, given_up) == VERDICT_REJECT);
	ck_assert(verdict(LINK_IDLE, ours, ours) == VERDICT_REJECT);
}
END_TEST

START_TEST(events_keep_their_order_and_do_not_pile_up)
{
	struct event_slot slots[3] = { 0 };
	struct event_queue queue = { 0 };
	struct wireup_event event;

	for (int rank = 0; rank < 6; rank++)
		event_post(&queue, &slots[rank % 3],
			   (struct wireup_event){ WIREUP_ACCEPTED, rank, 0 });
	event_withdraw(&queue, &slots[1]);
	ck_assert(event_take(&queue, &event) && event.rank == 3);
	ck_assert(event_take(&queue, &event) && event.rank == 5);
	ck_assert(!event_take(&queue, &event));
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("libwireup");
	TCase *tests = tcase_create("logic");
	SRunner *runner = srunner_create(suite);
	int failed;

	tcase_add_test(tests, port_ranges_parse);
	tcase_add_test(tests, bad_port_ranges_are_named);
	tcase_add_test(tests, reachable_addresses_come_first);
	tcase_add_test(tests, a_handshake_fits_verbs_and_survives_padding);
	tcase_add_test(tests, any_other_handshake_is_refused);
	tcase_add_test(tests, a_full_card_decodes_and_no_part_of_it_does);
	tcase_add_test(tests, of_crossing_requests_the_lower_ranks_wins);
	tcase_add_test(tests, a_request_counts_once);
	tcase_add_test(tests, the_next_connection_waits_for_this_one);
	tcase_add_test(tests, a_rank_accepts_only_its_own_latest_request);
	tcase_add_test(tests, events_keep_their_order_and_do_not_pile_up);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);
	failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
