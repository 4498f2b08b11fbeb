#include "util/record/java/layout.h"

#include <gelf.h>

#include "util/base/text.h"

enum { MOST_ENTRIES = 8192, LONGEST_NAME = 128, LARGEST_CLASS = 1 << 16 };

/* Each table has a variable for its address, its stride, and the offset of each column. */
enum exported {
	FIELDS,
	FIELD_STRIDE,
	FIELD_CLASS,
	FIELD_NAME,
	FIELD_TYPE,
	FIELD_OFFSET,
	FIELD_ADDRESS,
	TYPES,
	TYPE_STRIDE,
	TYPE_NAME,
	TYPE_SIZE,
	EXPORT_COUNT,
};

#define EXPORT_PREFIX "gHotSpotVM"

static const char *const export_names[EXPORT_COUNT] = {
	[FIELDS] = "Structs",
	[FIELD_STRIDE] = "StructEntryArrayStride",
	[FIELD_CLASS] = "StructEntryTypeNameOffset",
	[FIELD_NAME] = "StructEntryFieldNameOffset",
	[FIELD_TYPE] = "StructEntryTypeStringOffset",
	[FIELD_OFFSET] = "StructEntryOffsetOffset",
	[FIELD_ADDRESS] = "StructEntryAddressOffset",
	[TYPES] = "Types",
	[TYPE_STRIDE] = "TypeEntryArrayStride",
	[TYPE_NAME] = "TypeEntryTypeNameOffset",
	[TYPE_SIZE] = "TypeEntrySizeOffset",
};

_Static_assert(sizeof(struct jvm_exports) == EXPORT_COUNT * sizeof(uint64_t), "one for each name");

/* A field that has moved, or has turned from an address to an offset, has a row for each name. */
static const struct {
	enum jvm_field field;
	const char *class, *name;
} field_names[] = {
	{ JVM_VERSION, "Abstract_VM_Version", "_vm_major_version" },
	{ JVM_CODE_HEAPS, "CodeCache", "_heaps" },
	{ JVM_INTERPRETER_CODE, "AbstractInterpreter", "_code" },
	{ JVM_CALL_STUB_RETURN, "StubRoutines", "_call_stub_return_address" },
	{ JVM_FLAGS, "JVMFlag", "flags" },
	{ JVM_FLAG_COUNT, "JVMFlag", "numFlags" },
	{ JVM_COUNTERS, "PerfMemory", "_start" },
	{ JVM_JAVA_HEAP, "Universe", "_collectedHeap" },
	{ JVM_COUNTERS_FIRST, "PerfDataPrologue", "entry_offset" },
	{ JVM_COUNTERS_COUNT, "PerfDataPrologue", "num_entries" },
	{ JVM_COUNTER_SIZE, "PerfDataEntry", "entry_length" },
	{ JVM_COUNTER_NAME, "PerfDataEntry", "name_offset" },
	{ JVM_COUNTER_VALUE, "PerfDataEntry", "data_offset" },
	{ JVM_COLLECTION_COUNT, "CollectedHeap", "_total_collections" },
	{ JVM_FLAG_NAME, "JVMFlag", "_name" },
	{ JVM_FLAG_VALUE, "JVMFlag", "_addr" },
	{ JVM_ARRAY_LENGTH, "GenericGrowableArray", "_len" },
	{ JVM_ARRAY_LENGTH, "GrowableArrayBase", "_len" },
	{ JVM_ARRAY_DATA, "GrowableArray<int>", "_data" },
	{ JVM_QUEUE_START, "StubQueue", "_stub_buffer" },
	{ JVM_QUEUE_SIZE, "StubQueue", "_buffer_limit" },
	{ JVM_HEAP_SPACE, "CodeHeap", "_memory" },
	{ JVM_HEAP_SEGMENT_MAP, "CodeHeap", "_segmap" },
	{ JVM_HEAP_SEGMENT_BITS, "CodeHeap", "_log2_segment_size" },
	{ JVM_SPACE_START, "VirtualSpace", "_low_boundary" },
	{ JVM_SPACE_END, "VirtualSpace", "_high_boundary" },
	{ JVM_BLOCK_IS_USED, "HeapBlock::Header", "_used" },
	{ JVM_BLOB_NAME, "CodeBlob", "_name" },
	{ JVM_BLOB_SIZE, "CodeBlob", "_size" },
	{ JVM_BLOB_FRAME_WORDS, "CodeBlob", "_frame_size" },
	{ JVM_BLOB_FRAME_COMPLETE, "CodeBlob", "_frame_complete_offset" },
	{ JVM_BLOB_CODE, "CodeBlob", "_code_begin" },
	{ JVM_BLOB_CODE, "CodeBlob", "_code_offset" },
	{ JVM_BLOB_DATA, "CodeBlob", "_data_offset" },
	{ JVM_BLOB_MUTABLE_DATA, "CodeBlob", "_mutable_data" },
	{ JVM_BLOB_RELOCATION_SIZE, "CodeBlob", "_relocation_size" },
	{ JVM_NMETHOD_METHOD, "CompiledMethod", "_method" },
	{ JVM_NMETHOD_METHOD, "nmethod", "_method" },
	{ JVM_NMETHOD_ID, "nmethod", "_compile_id" },
	{ JVM_NMETHOD_STUBS, "nmethod", "_stub_offset" },
	{ JVM_NMETHOD_DEOPT_HANDLER, "CompiledMethod", "_deopt_handler_begin" },
	{ JVM_NMETHOD_DEOPT_HANDLER, "nmethod", "_deopt_handler_offset" },
	{ JVM_NMETHOD_HANDLE_DEOPT_HANDLER, "CompiledMethod", "_deopt_mh_handler_begin" },
	{ JVM_NMETHOD_HANDLE_DEOPT_HANDLER, "nmethod", "_deopt_mh_handler_offset" },
	{ JVM_NMETHOD_ORIGINAL_PC, "nmethod", "_orig_pc_offset" },
	{ JVM_NMETHOD_PC_DESCS, "nmethod", "_scopes_pcs_offset" },
	{ JVM_NMETHOD_SCOPES, "CompiledMethod", "_scopes_data_begin" },
	{ JVM_NMETHOD_SCOPES, "nmethod", "_scopes_data_offset" },
	{ JVM_NMETHOD_METADATA, "nmethod", "_metadata_offset" },
	{ JVM_NMETHOD_DEPENDENCIES, "nmethod", "_dependencies_offset" },
	{ JVM_NMETHOD_IMMUTABLE_DATA, "nmethod", "_immutable_data" },
	{ JVM_PC_DESC_OFFSET, "PcDesc", "_pc_offset" },
	{ JVM_PC_DESC_SCOPE, "PcDesc", "_scope_decode_offset" },
	{ JVM_METHOD_CONST, "Method", "_constMethod" },
	{ JVM_CONST_POOL, "ConstMethod", "_constants" },
	{ JVM_CONST_FLAGS, "ConstMethod", "_flags" },
	{ JVM_CONST_FLAGS, "ConstMethod", "_flags._flags" },
	{ JVM_CONST_CODE_SIZE, "ConstMethod", "_code_size" },
	{ JVM_CONST_NAME_INDEX, "ConstMethod", "_name_index" },
	{ JVM_POOL_CLASS, "ConstantPool", "_pool_holder" },
	{ JVM_POOL_FILE_INDEX, "ConstantPool", "_source_file_name_index" },
	{ JVM_CLASS_FILE_INDEX, "InstanceKlass", "_source_file_name_index" },
	{ JVM_CLASS_NAME, "Klass", "_name" },
	{ JVM_SYMBOL_LENGTH, "Symbol", "_length" },
	{ JVM_SYMBOL_TEXT, "Symbol", "_body" },
};

static const char *const type_names[JVM_TYPE_COUNT] = {
	[JVM_HEAP_BLOCK] = "HeapBlock",	      [JVM_PC_DESC] = "PcDesc",
	[JVM_CONST_METHOD] = "ConstMethod",   [JVM_FLAG] = "JVMFlag",
	[JVM_CONSTANT_POOL] = "ConstantPool",
};

/* Any other type is as large as a pointer, or is only ever used for its offset. */
static const struct {
	const char *name;
	uint8_t size;
	bool is_signed;
} small_types[] = {
	{ "bool", 1, false },	  { "u2", 2, false },	    { "unsigned short", 2, false },
	{ "uint16_t", 2, false }, { "int16_t", 2, true },   { "int", 4, true },
	{ "u4", 4, false },	  { "uint32_t", 4, false }, { "uint", 4, false },
	{ "jint", 4, true },
};

static void note_export(struct jvm_exports *exports, const char *name, uint64_t address)
{
	if (!name || !text__starts_with(name, EXPORT_PREFIX))
		return;
	for (size_t i = 0; i < EXPORT_COUNT; i++)
		if (!strcmp(name + strlen(EXPORT_PREFIX), export_names[i]))
			exports->addresses[i] = address;
}

bool jvm_exports__find(struct jvm_exports *exports, const struct map *map)
{
	const struct elf_file *file = dso__binary(map->dso);
	uint64_t load_bias = map->start - dso__address(map->dso, map->start - map->bias);
	GElf_Shdr header;
	GElf_Sym symbol;

	*exports = (struct jvm_exports){ 0 };
	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
			note_export(exports, elf_strptr(file->elf, header.sh_link, symbol.st_name),
				    symbol.st_value + load_bias);
	}
	array__for_each(address, exports->addresses)
		if (!*address)
			return false;
	return true;
}

/* A place in one of the tables. */
struct table_row {
	struct kept_memory *memory;
	uint64_t exported[EXPORT_COUNT];
	uint64_t address;
};

static uint64_t cell(const struct table_row *row, enum exported column)
{
	uint64_t value;

	return kept_memory__read(row->memory, row->address + row->exported[column], &value,
				 sizeof(value)) ?
		       value :
		       0;
}

static bool text_cell(const struct table_row *row, enum exported column, char text[LONGEST_NAME])
{
	return kept_memory__string(row->memory, cell(row, column), text, LONGEST_NAME);
}

static struct jvm_member member_at(const struct table_row *row)
{
	struct jvm_member member = { cell(row, FIELD_ADDRESS) ?: cell(row, FIELD_OFFSET),
				     sizeof(uint64_t), false };
	char type[LONGEST_NAME];

	if (text_cell(row, FIELD_TYPE, type))
		array__for_each(known, small_types)
			if (!strcmp(type, known->name))
				return (struct jvm_member){ member.offset, known->size,
							    known->is_signed };
	return member;
}

static void read_fields(struct jvm_layout *layout, struct table_row *row)
{
	char class[LONGEST_NAME], name[LONGEST_NAME];

	row->address = row->exported[FIELDS];
	for (int i = 0; i < MOST_ENTRIES && cell(row, FIELD_CLASS); i++) {
		if (text_cell(row, FIELD_CLASS, class) && text_cell(row, FIELD_NAME, name))
			array__for_each(known, field_names)
				if (!strcmp(name, known->name) && !strcmp(class, known->class))
					layout->fields[known->field] = member_at(row);
		row->address += row->exported[FIELD_STRIDE];
	}
}

static void read_types(struct jvm_layout *layout, struct table_row *row)
{
	char name[LONGEST_NAME];

	row->address = row->exported[TYPES];
	for (int i = 0; i < MOST_ENTRIES && cell(row, TYPE_NAME); i++) {
		if (text_cell(row, TYPE_NAME, name))
			for (size_t type = 0; type < JVM_TYPE_COUNT; type++)
				if (!strcmp(name, type_names[type]))
					layout->sizes[type] = MIN(cell(row, TYPE_SIZE),
								  LARGEST_CLASS);
		row->address += row->exported[TYPE_STRIDE];
	}
}

bool jvm_layout__read(struct jvm_layout *layout, const struct jvm_exports *exports,
		      struct kept_memory *memory)
{
	struct table_row row = { .memory = memory };

	*layout = (struct jvm_layout){ 0 };
	for (size_t i = 0; i < EXPORT_COUNT; i++)
		if (!kept_memory__read(memory, exports->addresses[i], &row.exported[i],
				       sizeof(uint64_t)))
			return false;
	read_fields(layout, &row);
	read_types(layout, &row);
	for (size_t field = 0; field < JVM_FIRST_OPTIONAL_FIELD; field++)
		if (!layout->fields[field].size)
			return false;
	array__for_each(size, layout->sizes)
		if (!*size)
			return false;
	return true;
}
