#include "excerpt.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "pmutop/base/alloc.h"
#include "pmutop/base/map.h"
#include "pmutop/base/vec.h"

enum { DEEPEST_TYPE = 32 };

struct excerpt {
	struct map names; /* from an offset among the kernel's strings to our own copy of it */
	char *types;
	VEC(uint32_t) offsets; /* of each type, from id 1 up */
	struct btf *out;
};

/* The caller frees it. sysfs gives a page at a time. */
static char *read_section(int fd, off_t offset, size_t size)
{
	char *bytes = xreallocarray(NULL, size + 1, 1);

	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, bytes + done, size - done, offset + (off_t)done);

		if (got <= 0) {
			free(bytes);
			return NULL;
		}
		done += (size_t)got;
	}
	bytes[size] = '\0';
	return bytes;
}

static void want_name(struct map *wanted, const struct btf *own, uint32_t offset)
{
	const char *name = btf__name_by_offset(own, offset);

	map_put(wanted, map_key_of_text(name), (void *)name);
}

static void find_names(struct excerpt *excerpt, const char *strings, size_t size,
		       const struct btf *own)
{
	struct map wanted = {0};

	for (uint32_t id = 1; id < btf__type_cnt(own); id++) {
		const struct btf_type *type = btf__type_by_id(own, id);

		for (int i = 0; btf_is_composite(type) && i <= btf_vlen(type); i++)
			want_name(&wanted, own,
				  i ? btf_members(type)[i - 1].name_off : type->name_off);
	}
	for (const char *name = strings; name < strings + size; name += strlen(name) + 1) {
		void *ours = map_get(&wanted, map_key_of_text(name));

		if (ours)
			map_put(&excerpt->names,
				(struct map_key){.low = (uint64_t)(name - strings)}, ours);
	}
	map_free(&wanted, NULL);
}

static bool index_types(struct excerpt *excerpt, size_t size)
{
	/* What follows a type: so many bytes, and so many for each member. */
	static const uint8_t tails[][2] = {
		[BTF_KIND_INT] = {4, 0},      [BTF_KIND_ARRAY] = {12, 0},
		[BTF_KIND_STRUCT] = {0, 12},  [BTF_KIND_UNION] = {0, 12},
		[BTF_KIND_ENUM] = {0, 8},     [BTF_KIND_FUNC_PROTO] = {0, 8},
		[BTF_KIND_VAR] = {4, 0},      [BTF_KIND_DATASEC] = {0, 12},
		[BTF_KIND_DECL_TAG] = {4, 0}, [BTF_KIND_ENUM64] = {0, 12},
	};
	size_t at = 0;

	while (at + sizeof(struct btf_type) <= size) {
		const struct btf_type *type = (const struct btf_type *)(excerpt->types + at);

		if (btf_kind(type) >= ARRAY_SIZE(tails))
			return false;
		vec_push(&excerpt->offsets, (uint32_t)at);
		at += sizeof *type + tails[btf_kind(type)][0] +
		      (size_t)tails[btf_kind(type)][1] * btf_vlen(type);
	}
	return at == size;
}

static const char *name_at(const struct excerpt *excerpt, uint32_t offset)
{
	return offset ? map_get(&excerpt->names, (struct map_key){.low = offset}) : "";
}

static int copy_type(struct excerpt *excerpt, uint32_t id, bool named, int depth);

/* Only members that we name, and nameless ones that may hold those. */
static int copy_composite(struct excerpt *excerpt, const struct btf_type *type, const char *name,
			  int depth)
{
	int *members = xcalloc(btf_vlen(type) + 1U, sizeof *members);

	for (int i = 0; i < btf_vlen(type); i++)
		if (name_at(excerpt, btf_members(type)[i].name_off))
			members[i] =
				copy_type(excerpt, btf_members(type)[i].type, false, depth + 1);

	int copy = (btf_is_union(type) ? btf__add_union : btf__add_struct)(excerpt->out, name,
									   type->size);

	for (uint32_t i = 0; i < btf_vlen(type); i++)
		if (members[i] > 0)
			btf__add_field(excerpt->out,
				       name_at(excerpt, btf_members(type)[i].name_off), members[i],
				       btf_member_bit_offset(type, i),
				       btf_member_bitfield_size(type, i));
	free(members);
	return copy;
}

/* Returns the copy's id, or at most 0 for a type that no field of ours can have. */
static int copy_type(struct excerpt *excerpt, uint32_t id, bool named, int depth)
{
	if (!id || id > excerpt->offsets.count || depth > DEEPEST_TYPE)
		return 0;

	const struct btf_type *type =
		(const struct btf_type *)(excerpt->types + excerpt->offsets.items[id - 1]);

	if (btf_is_composite(type))
		return copy_composite(excerpt, type, named ? name_at(excerpt, type->name_off) : "",
				      depth);
	if (btf_is_mod(type) || btf_is_typedef(type))
		return copy_type(excerpt, type->type, false, depth + 1);
	if (btf_is_ptr(type))
		return btf__add_ptr(excerpt->out, 0);
	if (btf_is_enum(type))
		return btf__add_enum(excerpt->out, "", type->size);
	if (btf_is_int(type))
		return btf__add_int(excerpt->out, "int", type->size, btf_int_encoding(type));

	int element = btf_is_array(type)
			      ? copy_type(excerpt, btf_array(type)->type, false, depth + 1)
			      : 0;

	return element > 0 ? btf__add_array(excerpt->out, element, element, btf_array(type)->nelems)
			   : 0;
}

/* The two sections are read one after the other, to keep the peak of memory low. */
static bool copy_structures(struct excerpt *excerpt, int kernel, const struct btf *own)
{
	struct btf_header header;

	if (read(kernel, &header, sizeof header) != sizeof header || header.magic != BTF_MAGIC)
		return false;

	char *strings =
		read_section(kernel, (off_t)header.hdr_len + header.str_off, header.str_len);

	if (strings)
		find_names(excerpt, strings, header.str_len, own);
	free(strings);
	excerpt->types =
		read_section(kernel, (off_t)header.hdr_len + header.type_off, header.type_len);
	if (!excerpt->names.count || !excerpt->types || !index_types(excerpt, header.type_len))
		return false;
	for (uint32_t id = 1; id <= excerpt->offsets.count; id++) {
		const struct btf_type *type =
			(const struct btf_type *)(excerpt->types + excerpt->offsets.items[id - 1]);

		if (btf_is_struct(type) && type->name_off && name_at(excerpt, type->name_off))
			copy_type(excerpt, id, true, 0);
	}
	return true;
}

bool excerpt_kernel_types(int fd, const struct btf *own)
{
	struct excerpt excerpt = {.out = alloc_check(btf__new_empty())};
	int kernel = open("/sys/kernel/btf/vmlinux", O_RDONLY | O_CLOEXEC);
	bool copied = kernel >= 0 && copy_structures(&excerpt, kernel, own);
	uint32_t size = 0;
	const void *bytes = btf__raw_data(excerpt.out, &size);

	copied = copied && bytes && write(fd, bytes, size) == (ssize_t)size;
	if (kernel >= 0)
		close(kernel);
	free(excerpt.types);
	vec_free(&excerpt.offsets);
	map_free(&excerpt.names, NULL);
	btf__free(excerpt.out);
	return copied;
}
