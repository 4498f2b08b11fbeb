/* Zydis, set to write what objdump would. */
#include "arch/disassembly.h"

#include <Zydis/Zydis.h>
#include <stdio.h>
#include <string.h>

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

/* Zydis picks the other name for these conditions. */
static const char *usual_name(const char *mnemonic, char *room, size_t size)
{
	static const char *const stems[] = { "j", "set", "cmov" };
	static const char *const conditions[][2] = {
		{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" },
		{ "nbe", "a" }, { "nl", "ge" }, { "nle", "g" },
	};

	array__for_each(stem, stems) {
		if (strncmp(mnemonic, *stem, strlen(*stem)))
			continue;
		array__for_each(names, conditions) {
			if (!strcmp(mnemonic + strlen(*stem), (*names)[0])) {
				snprintf(room, size, "%s%s", *stem, (*names)[1]);
				return room;
			}
		}
	}
	return mnemonic;
}

static void append(struct instruction *out, const char *text, int width)
{
	size_t used = strlen(out->text);

	snprintf(out->text + used, sizeof(out->text) - used, "%-*s", width, text);
}

static void write_tokens(struct instruction *out, const ZydisFormatterToken *token, bool starred)
{
	bool in_operands = false;
	ZyanConstCharPointer text;
	ZydisTokenType type;
	char room[16];

	do {
		ZydisFormatterTokenGetValue(token, &type, &text);
		if (type == ZYDIS_TOKEN_MNEMONIC && !in_operands) {
			append(out, usual_name(text, room, sizeof(room)), 0);
		} else if (type != ZYDIS_TOKEN_WHITESPACE) {
			append(out, text, 0);
		} else if (!in_operands && out->text[0]) {
			append(out, "", MAX(MNEMONIC_WIDTH - (int)strlen(out->text), 0) + 1);
			if (out->flow == FLOW_JUMP || out->flow == FLOW_CALL)
				return;
			in_operands = true;
			append(out, starred ? "*" : "", 0);
		}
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
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	const ZydisFormatterToken *tokens;
	ZydisDecodedInstruction decoded;
	ZydisFormatter formatter;
	char room[1024];

	set_up_formatter(&formatter, intel_syntax);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(decoder, code, size, &decoded, operands)) ||
	    ZYAN_FAILED(ZydisFormatterTokenizeInstruction(
		    &formatter, &decoded, operands, decoded.operand_count_visible, room,
		    sizeof(room), out->address, &tokens, NULL)))
		return 0;
	find_target(out, &decoded, operands);
	write_tokens(out, tokens,
		     !intel_syntax && (decoded.meta.category == ZYDIS_CATEGORY_CALL ||
				       decoded.meta.category == ZYDIS_CATEGORY_UNCOND_BR));
	return decoded.length;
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
	if (!strncmp(mnemonic, "call", strlen("call")))
		return FLOW_CALL;
	return mnemonic[0] == 'j' || !strncmp(mnemonic, "loop", strlen("loop")) ? FLOW_JUMP :
										  FLOW_ONWARD;
}

const struct arch_disassembly x86_64_disassembly = {
	.decode = decode_x86_64,
	.flow_of = flow_of,
	.has_intel_syntax = true,
};

const struct arch_disassembly i386_disassembly = {
	.decode = decode_i386,
	.flow_of = flow_of,
	.has_intel_syntax = true,
};
