/* Zydis, made to write what objdump's readers expect. */
#include "arch/disassembly.h"

#include <Zydis/Zydis.h>

#include "arch/x86/effect.h"
#include "arch/x86/probe-fitness.h"
#include "util/base/text.h"

enum { MNEMONIC_WIDTH = 6 };

static void set_up_formatter(ZydisFormatter *formatter, bool intel_syntax)
{
	static const struct {
		ZydisFormatterProperty name;
		ZyanUPointer value;
	} properties[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};

	ZydisFormatterInit(formatter,
			   intel_syntax ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
	array__for_each(property, properties)
		ZydisFormatterSetProperty(formatter, property->name, property->value);
}

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	bool intel_syntax;
};

static void append(struct instruction *out, const char *text)
{
	size_t used = strlen(out->text);

	snprintf(out->text + used, sizeof(out->text) - used, "%s", text);
}

/* Zydis picks the other name for these conditions. */
static bool append_conditional(struct instruction *out, const char *mnemonic)
{
	static const char *const stems[] = { "j", "set", "cmov" };
	static const char *const conditions[][2] = {
		{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" },
		{ "nbe", "a" }, { "nl", "ge" }, { "nle", "g" },
	};

	array__for_each(stem, stems) {
		array__for_each(names, conditions) {
			if (text__starts_with(mnemonic, *stem) &&
			    !strcmp(mnemonic + strlen(*stem), (*names)[0])) {
				append(out, *stem);
				append(out, (*names)[1]);
				return true;
			}
		}
	}
	return false;
}

static const char *size_letter(const ZydisDecodedOperand *operand)
{
	return operand->size == 8  ? "b" :
	       operand->size == 16 ? "w" :
	       operand->size == 32 ? "l" :
				     "q";
}

/* A vector register says how wide its operation is, except beside an integer in memory. */
static bool needs_no_size(const struct decoded *decoded, const char *mnemonic)
{
	for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++)
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    decoded->operands[i].reg.value >= ZYDIS_REGISTER_MM0 &&
		    decoded->operands[i].reg.value <= ZYDIS_REGISTER_ZMM31)
			return !strstr(mnemonic, "si2");
	return false;
}

static void append_x87_mnemonic(struct instruction *out, const struct decoded *decoded,
				const char *bare)
{
	const ZydisDecodedOperand *operand = decoded->operands;
	bool of_integer = text__starts_with(bare, "fi");

	operand += operand->type != ZYDIS_OPERAND_TYPE_MEMORY;
	append(out, bare);
	if (of_integer)
		append(out, operand->size == 16 ? "s" : operand->size == 32 ? "l" : "ll");
	else if (operand->size >= 32 && operand->size <= 80)
		append(out, operand->size == 32 ? "s" : operand->size == 64 ? "l" : "t");
}

/* Zydis's AT&T syntax keeps Intel's names, and adds sizes where no assembler takes them. */
static void append_att_mnemonic(struct instruction *out, const struct decoded *decoded,
				const char *given)
{
	static const char *const renamed[][2] = {
		{ "cbw", "cbtw" }, { "cwde", "cwtl" }, { "cdqe", "cltq" },
		{ "cwd", "cwtd" }, { "cdq", "cltd" },  { "cqo", "cqto" },
	};
	const char *bare = ZydisMnemonicGetString(decoded->instruction.mnemonic);
	const ZydisDecodedOperand *operands = decoded->operands;

	array__for_each(names, renamed)
		if (!strcmp(bare, (*names)[0]))
			given = (*names)[1];
	if (text__starts_with(bare, "movzx") || text__starts_with(bare, "movsx")) {
		append(out, bare[3] == 'z' ? "movz" : "movs");
		append(out, size_letter(&operands[1]));
		append(out, size_letter(&operands[0]));
	} else if (decoded->instruction.meta.category == ZYDIS_CATEGORY_X87_ALU &&
		   (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ||
		    operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY)) {
		append_x87_mnemonic(out, decoded, bare);
	} else {
		append(out, needs_no_size(decoded, bare) ? bare : given);
	}
}

/* Stops before the operand of a direct jump or call. */
static void write_tokens(struct instruction *out, const struct decoded *decoded,
			 const ZydisFormatterToken *token)
{
	ZydisInstructionCategory category = decoded->instruction.meta.category;
	bool after_mnemonic = false;
	ZyanConstCharPointer text;
	ZydisTokenType type;

	do {
		ZydisFormatterTokenGetValue(token, &type, &text);
		if (type == ZYDIS_TOKEN_MNEMONIC && !append_conditional(out, text)) {
			if (decoded->intel_syntax)
				append(out, text);
			else
				append_att_mnemonic(out, decoded, text);
		} else if (type == ZYDIS_TOKEN_WHITESPACE && after_mnemonic) {
			do
				append(out, " ");
			while (strlen(out->text) <= MNEMONIC_WIDTH);
			if (out->flow == FLOW_JUMP || out->flow == FLOW_CALL)
				return;
			if (!decoded->intel_syntax && (category == ZYDIS_CATEGORY_CALL ||
						       category == ZYDIS_CATEGORY_UNCOND_BR))
				append(out, "*");
		} else if (type != ZYDIS_TOKEN_MNEMONIC &&
			   (type != ZYDIS_TOKEN_WHITESPACE || !text__ends_with(out->text, ","))) {
			append(out, text);
		}
		after_mnemonic = type == ZYDIS_TOKEN_MNEMONIC;
	} while (ZYAN_SUCCESS(ZydisFormatterTokenNext(&token)));
}

static void find_target(struct instruction *out, const ZydisDecodedInstruction *decoded,
			const ZydisDecodedOperand *operands)
{
	for (size_t i = 0; i < decoded->operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
			out->flow = decoded->meta.category == ZYDIS_CATEGORY_CALL ? FLOW_CALL :
										    FLOW_JUMP;
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			 operand->mem.base == ZYDIS_REGISTER_RIP)
			out->flow = FLOW_REFERENCE;
		else
			continue;
		ZydisCalcAbsoluteAddress(decoded, operand, out->address, &out->target);
	}
}

static size_t decode(const ZydisDecoder *decoder, const uint8_t *code, size_t size,
		     bool intel_syntax, struct instruction *out)
{
	struct decoded decoded = { .intel_syntax = intel_syntax };
	ZydisDecodedInstruction *instruction = &decoded.instruction;
	const ZydisFormatterToken *tokens;
	ZydisFormatter formatter;
	char room[1024];

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(decoder, code, size, instruction, decoded.operands)))
		return 0;
	/* A nop's second operand is only an encoding. */
	if (instruction->mnemonic == ZYDIS_MNEMONIC_NOP)
		instruction->operand_count_visible = MIN(instruction->operand_count_visible, 1);
	set_up_formatter(&formatter, intel_syntax);
	if (ZYAN_FAILED(ZydisFormatterTokenizeInstruction(
		    &formatter, instruction, decoded.operands, instruction->operand_count_visible,
		    room, sizeof(room), out->address, &tokens, NULL)))
		return 0;
	find_target(out, instruction, decoded.operands);
	write_tokens(out, &decoded, tokens);
	return instruction->length;
}

static size_t decode_x86_64(const uint8_t *code, size_t size, bool intel_syntax,
			    struct instruction *out)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return decode(&decoder, code, size, intel_syntax, out);
}

static size_t decode_i386(const uint8_t *code, size_t size, bool intel_syntax,
			  struct instruction *out)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	return decode(&decoder, code, size, intel_syntax, out);
}

static enum flow flow_of(const char *mnemonic)
{
	if (text__starts_with(mnemonic, "call"))
		return FLOW_CALL;
	return mnemonic[0] == 'j' || text__starts_with(mnemonic, "loop") ? FLOW_JUMP : FLOW_ONWARD;
}

const struct arch_disassembly x86_64_disassembly = {
	.decode = decode_x86_64,
	.flow = x86_64__effect,
	.probe_fitness = x86_64__probe_fitness,
	.flow_of = flow_of,
	.has_intel_syntax = true,
};

const struct arch_disassembly i386_disassembly = {
	.decode = decode_i386,
	.flow = i386__effect,
	.probe_fitness = i386__probe_fitness,
	.flow_of = flow_of,
	.has_intel_syntax = true,
};
