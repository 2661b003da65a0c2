#include "common/tuning.h"

#include "common/wire.h"

const struct tuning default_tuning = {
	.tree_width = TREE_WIDTH,
	.carried_base = 128 * 1024,
	.carried_per_node = 512,
	.piece_max = 4 * FRAME_PAYLOAD_MAX,
};

size_t tuning_carried_max(const struct tuning *tuning, const struct tree *tree)
{
	if (tree->node_count == 1)
		return EXCHANGE_MAX;
	return tuning->carried_base +
	       tuning->carried_per_node * tree->subtree_count;
}
