/*
 * PMI_process_mapping, as in "(vector,(0,4,2))": blocks of a first node, a
 * count of nodes and the ranks on each, which a reader repeats until all are
 * placed.
 */
#ifndef WIREUP_PMI_MAPPING_H
#define WIREUP_PMI_MAPPING_H

#include "common/layout.h"

/*
 * The caller frees it. NULL when no form fits in `length_max`: clients then
 * find their neighbours by exchanging host names.
 */
char *pmi_process_mapping(const struct layout *layout, size_t length_max);

#endif
