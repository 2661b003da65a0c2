#include "gaspi/group.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "gaspi/profiling.h"
#include "gaspi/statistics.h"

/*
 * A group's id is local. So a team is named by its members, and by how many
 * teams of just these came before it.
 */
struct lineage {
	uint64_t hash;
	uint64_t teams;
	/* Its group went in mid-commit. The others may yet join that commit. */
	struct team *orphan;
	UT_hash_handle hh;
};

/* All but `committed` needs the lock. */
struct group {
	gaspi_rank_t *ranks; /* ascending; NULL if the id is free */
	unsigned int size;
	uint64_t birth;
	struct team *team; /* from its first commit, or a younger twin's */
	struct team *_Atomic committed;
};

static struct group groups[GROUP_IDS];
static struct lineage *lineages;

/* SplitMix64's step. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash += value + 0x9e3779b97f4a7c15;
	hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
	hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
	return hash ^ hash >> 31;
}

static struct lineage *lineage_of(const struct group *group)
{
	struct lineage *lineage;
	uint64_t hash = 0;

	for (unsigned int i = 0; i < group->size; i++)
		hash = mix(hash, group->ranks[i]);
	HASH_FIND(hh, lineages, &hash, sizeof(hash), lineage);
	if (!lineage) {
		lineage = must_calloc(1, sizeof(*lineage));
		lineage->hash = hash;
		HASH_ADD(hh, lineages, hash, sizeof(hash), lineage);
	}
	return lineage;
}

/* Where the rank is, or would go. */
static unsigned int place_of(const struct group *group, unsigned int rank)
{
	unsigned int low = 0, high = group->size;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (group->ranks[middle] < rank)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool has_member(const struct group *group, unsigned int rank)
{
	unsigned int place = place_of(group, rank);

	return place < group->size && group->ranks[place] == rank;
}

static struct team *form_team(const struct group *group)
{
	struct lineage *lineage = lineage_of(group);
	struct team *team = lineage->orphan;

	lineage->orphan = NULL;
	if (team)
		return team;
	team = must_calloc(1, sizeof(*team));
	team->name = mix(lineage->hash, lineage->teams++);
	team->size = group->size;
	team->member = place_of(group, engine.rank);
	team->ranks = must_calloc(group->size, sizeof(*team->ranks));
	memcpy(team->ranks, group->ranks, group->size * sizeof(*team->ranks));
	return team;
}

static bool are_twins(const struct group *a, const struct group *b)
{
	return a->ranks && a->size == b->size &&
	       !memcmp(a->ranks, b->ranks, a->size * sizeof(*a->ranks));
}

/* Oldest first, since threads may commit twins in any order. */
static void form_teams_up_to(struct group *group)
{
	while (!group->team) {
		struct group *oldest = group;

		for (int id = 0; id < GROUP_IDS; id++)
			if (!groups[id].team &&
			    groups[id].birth < oldest->birth &&
			    are_twins(&groups[id], group))
				oldest = &groups[id];
		oldest->team = form_team(oldest);
	}
}

static void free_team(struct team *team)
{
	if (!team)
		return;
	team_clear(team);
	free(team->ranks);
	free(team);
}

static gaspi_return_t drop_team(struct group *group)
{
	struct team *team = group->team;

	if (!team)
		return GASPI_SUCCESS;
	for (int kind = 0; kind < COLLECTIVE_KINDS; kind++)
		if (team->collectives[kind].entered)
			return GASPI_ERR_ACTIVE_COLL;
	if (!group->committed && team->collectives[COLLECTIVE_COMMIT].ours &&
	    !lineage_of(group)->orphan)
		lineage_of(group)->orphan = team;
	else
		free_team(team);
	group->team = NULL;
	group->committed = NULL;
	return GASPI_SUCCESS;
}

static void create(struct group *group)
{
	static uint64_t births;

	group->birth = ++births;
	group->ranks = must_calloc(engine.size, sizeof(*group->ranks));
	group->size = 0;
}

void groups_open(void)
{
	struct group *all = &groups[GASPI_GROUP_ALL];

	create(all);
	for (; all->size < engine.size; all->size++)
		all->ranks[all->size] = all->size;
	all->committed = all->team = form_team(all);
}

void groups_close(void)
{
	struct lineage *lineage = lineages, *next;

	for (int id = 0; id < GROUP_IDS; id++) {
		free_team(groups[id].team);
		free(groups[id].ranks);
		groups[id] = (struct group){ 0 };
	}
	HASH_CLEAR(hh, lineages);
	for (; lineage; lineage = next) {
		next = lineage->hh.next;
		free_team(lineage->orphan);
		free(lineage);
	}
}

gaspi_return_t group_find_team(gaspi_group_t id, struct team **team)
{
	*team = groups[id].committed;
	if (!engine.running)
		return GASPI_ERR_NOINIT;
	return *team ? GASPI_SUCCESS : GASPI_ERR_INV_GROUP;
}

/* Takes the lock, whatever it returns. */
static gaspi_return_t lock_group(gaspi_group_t id)
{
	engine_lock();
	if (!engine.running)
		return GASPI_ERR_NOINIT;
	return groups[id].ranks ? GASPI_SUCCESS : GASPI_ERR_INV_GROUP;
}

static gaspi_return_t unlock_with(gaspi_return_t rc)
{
	engine_unlock();
	return rc;
}

gaspi_return_t pgaspi_group_create(gaspi_group_t *group)
{
	gaspi_return_t rc = check_output(group);

	if (rc)
		return rc;
	engine_lock();
	for (unsigned int id = 0; id < engine.config.group_max; id++) {
		if (!groups[id].ranks) {
			create(&groups[id]);
			*group = id;
			return unlock_with(GASPI_SUCCESS);
		}
	}
	return unlock_with(GASPI_ERR_MANY_GRP);
}
PROFILED(group_create);

static void insert(struct group *group, gaspi_rank_t rank)
{
	unsigned int place = place_of(group, rank);

	memmove(&group->ranks[place + 1], &group->ranks[place],
		(group->size++ - place) * sizeof(rank));
	group->ranks[place] = rank;
}

gaspi_return_t pgaspi_group_add(gaspi_group_t group, gaspi_rank_t rank)
{
	gaspi_return_t rc = lock_group(group);

	if (!rc && (rank >= engine.size || has_member(&groups[group], rank)))
		rc = GASPI_ERR_INV_RANK;
	if (!rc)
		rc = drop_team(&groups[group]);
	if (!rc)
		insert(&groups[group], rank);
	return unlock_with(rc);
}
PROFILED(group_add);

gaspi_return_t pgaspi_group_commit(gaspi_group_t group, gaspi_timeout_t timeout)
{
	struct reduction commit = { .kind = COLLECTIVE_COMMIT };
	gaspi_return_t rc = lock_group(group);
	struct group *found = &groups[group];
	struct team *team;

	if (!rc && !has_member(found, engine.rank))
		rc = GASPI_ERR_INV_GROUP;
	if (rc || found->committed)
		return unlock_with(rc);
	form_teams_up_to(found);
	team = found->team;
	engine_unlock();
	rc = collective_run(team, &commit, timeout, NULL);
	if (!rc)
		found->committed = team;
	return rc;
}
PROFILED(group_commit);

gaspi_return_t pgaspi_group_delete(gaspi_group_t group)
{
	gaspi_return_t rc = lock_group(group);

	if (!rc && group == GASPI_GROUP_ALL)
		rc = GASPI_ERR_INV_GROUP;
	if (!rc)
		rc = drop_team(&groups[group]);
	if (!rc) {
		free(groups[group].ranks);
		groups[group].ranks = NULL;
	}
	return unlock_with(rc);
}
PROFILED(group_delete);

gaspi_return_t pgaspi_group_size(gaspi_group_t group, gaspi_number_t *count)
{
	gaspi_return_t rc = lock_group(group);

	if (!rc)
		rc = check_output(count);
	if (!rc)
		*count = groups[group].size;
	return unlock_with(rc);
}
PROFILED(group_size);

gaspi_return_t pgaspi_group_ranks(gaspi_group_t group, gaspi_rank_t *ranks)
{
	gaspi_return_t rc = lock_group(group);

	if (!rc)
		rc = check_output(ranks);
	if (!rc)
		memcpy(ranks, groups[group].ranks,
		       groups[group].size * sizeof(*ranks));
	return unlock_with(rc);
}
PROFILED(group_ranks);

gaspi_return_t pgaspi_group_num(gaspi_number_t *count)
{
	gaspi_return_t rc = check_output(count);

	if (rc)
		return rc;
	engine_lock();
	*count = 0;
	for (int id = 0; id < GROUP_IDS; id++)
		*count += groups[id].ranks != NULL;
	return unlock_with(GASPI_SUCCESS);
}
PROFILED(group_num);

gaspi_return_t pgaspi_barrier(gaspi_group_t group, gaspi_timeout_t timeout)
{
	struct reduction barrier = { .kind = COLLECTIVE_BARRIER };
	struct team *team;
	gaspi_return_t rc = group_find_team(group, &team);

	if (!rc)
		rc = collective_run(team, &barrier, timeout, NULL);
	count_up(COUNT_BARRIERS, !rc);
	return rc;
}
PROFILED(barrier);
