#include "server/pmix/packing.h"

#include <stdlib.h>
#include <string.h>

bool pack(struct blob *blob, const void *values, size_t count,
	  pmix_data_type_t type)
{
	pmix_data_buffer_t buffer = { 0 };
	pmix_status_t status = PMIx_Data_pack(NULL, &buffer, (void *)values,
					      (int32_t)count, type);

	if (status == PMIX_SUCCESS)
		blob_put(blob, buffer.base_ptr, buffer.bytes_used);
	free(buffer.base_ptr);
	return status == PMIX_SUCCESS;
}

bool pack_array(struct blob *blob, const void *values, size_t count,
		pmix_data_type_t type)
{
	return pack(blob, &count, 1, PMIX_SIZE) &&
	       (!count || pack(blob, values, count, type));
}

void unpack(struct reader *reader, void *values, size_t count,
	    pmix_data_type_t type)
{
	char *start = (char *)reader->data;
	pmix_data_buffer_t buffer = { .base_ptr = start,
				      .unpack_ptr = start,
				      .pack_ptr = start + reader->size,
				      .bytes_allocated = reader->size,
				      .bytes_used = reader->size };
	int32_t found = (int32_t)count;

	if (reader->failed || !count)
		return;
	if (reader->size &&
	    PMIx_Data_unpack(NULL, &buffer, values, &found, type) ==
		    PMIX_SUCCESS &&
	    (size_t)found == count)
		take_bytes(reader, buffer.unpack_ptr - start);
	else
		reader->failed = true;
}

void *unpack_array(struct reader *reader, size_t *count, size_t value_size,
		   pmix_data_type_t type)
{
	void *values;

	*count = 0;
	unpack(reader, count, 1, PMIX_SIZE);
	reader->failed |= *count > reader->size / 2;
	if (reader->failed)
		*count = 0;
	values = must_calloc(*count, value_size);
	unpack(reader, values, *count, type);
	return values;
}

pmix_info_t *unpack_infos(struct reader *reader, size_t *count)
{
	return unpack_array(reader, count, sizeof(pmix_info_t), PMIX_INFO);
}

pmix_info_t *infos_copy(const pmix_info_t *infos, size_t count)
{
	pmix_info_t *copy = must_calloc(count, sizeof(*copy));

	for (size_t i = 0; i < count; i++)
		PMIx_Info_xfer(&copy[i], &infos[i]);
	return copy;
}

void infos_free(pmix_info_t *infos, size_t count)
{
	for (size_t i = 0; i < count; i++)
		PMIX_VALUE_DESTRUCT(&infos[i].value);
	free(infos);
}

const pmix_value_t *infos_find(const pmix_info_t *infos, size_t count,
			       const char *key)
{
	for (size_t i = 0; i < count; i++)
		if (!strncmp(infos[i].key, key, PMIX_MAX_KEYLEN))
			return &infos[i].value;
	return NULL;
}

const char *infos_string(const pmix_info_t *infos, size_t count,
			 const char *key)
{
	const pmix_value_t *value = infos_find(infos, count, key);

	return value && value->type == PMIX_STRING ? value->data.string : NULL;
}

bool infos_flag(const pmix_info_t *infos, size_t count, const char *key)
{
	const pmix_value_t *value = infos_find(infos, count, key);

	return value && (value->type == PMIX_UNDEF ||
			 (value->type == PMIX_BOOL && value->data.flag));
}

uint64_t infos_number(const pmix_info_t *infos, size_t count, const char *key)
{
	const pmix_value_t *value = infos_find(infos, count, key);
	pmix_status_t status = PMIX_ERR_NOT_FOUND;
	uint64_t number = 0;

	if (value)
		PMIX_VALUE_GET_NUMBER(status, value, number, uint64_t);
	return status == PMIX_SUCCESS ? number : 0;
}

const pmix_data_array_t *infos_array(const pmix_info_t *infos, size_t count,
				     const char *key, pmix_data_type_t type)
{
	const pmix_value_t *value = infos_find(infos, count, key);

	if (!value || value->type != PMIX_DATA_ARRAY || !value->data.darray ||
	    value->data.darray->type != type)
		return NULL;
	return value->data.darray;
}
