/*
 * libpmix's values in our blobs, in its own encoding, and reading directives.
 * Only the server's thread may pack or unpack: from 6.1 on, each call waits for
 * libpmix's.
 */
#ifndef WIREUP_PMIX_PACKING_H
#define WIREUP_PMIX_PACKING_H

#include <pmix.h>

#include "common/blob.h"

/* False for a type that libpmix cannot send. */
bool pack(struct blob *blob, const void *values, size_t count,
	  pmix_data_type_t type);
/* Their number, and then the values. */
bool pack_array(struct blob *blob, const void *values, size_t count,
		pmix_data_type_t type);

/* These fail the reader if they cannot. */
void unpack(struct reader *reader, void *values, size_t count,
	    pmix_data_type_t type);
/* The caller frees it. */
void *unpack_array(struct reader *reader, size_t *count, size_t value_size,
		   pmix_data_type_t type);
/* These two are for infos_free(). */
pmix_info_t *unpack_infos(struct reader *reader, size_t *count);
pmix_info_t *infos_copy(const pmix_info_t *infos, size_t count);
void infos_free(pmix_info_t *infos, size_t count);

/* Each gives NULL, false or 0 for a key that is absent or of another type. */
const pmix_value_t *infos_find(const pmix_info_t *infos, size_t count,
			       const char *key);
const char *infos_string(const pmix_info_t *infos, size_t count,
			 const char *key);
bool infos_flag(const pmix_info_t *infos, size_t count, const char *key);
uint64_t infos_number(const pmix_info_t *infos, size_t count, const char *key);
const pmix_data_array_t *infos_array(const pmix_info_t *infos, size_t count,
				     const char *key, pmix_data_type_t type);

#endif
