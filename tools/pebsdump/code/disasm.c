// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>

#include "code/disasm.h"
#include "util/prose.h"

static void init_formatter(ZydisFormatter *formatter)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} settings[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
	};

	ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		ZydisFormatterSetProperty(formatter, settings[i].property, settings[i].value);
}

/* A jump within its own function gets no name: its target is in the same listing. */
static void name_target(struct prose *text, struct dso *dso, u64 pc, u64 target, bool is_data)
{
	const struct symbol *symbol = is_data ? symtab_find(&dso->image->data, target) : NULL;

	symbol = symbol ?: symtab_find(&dso->image->code, target);
	if (!symbol || (target != symbol->start && symbol == symtab_find(&dso->image->code, pc)))
		return;
	prose_add(text, " <%s", symbol->name.str);
	if (target != symbol->start)
		prose_add(text, "+0x%llx", target - symbol->start);
	prose_add(text, ">");
}

/* Zydis 4.0 leaves out the star of "call *%rax". */
static void add_with_star(struct prose *text, const char *plain)
{
	const char *operand = strrchr(plain, ' ') + 1;

	prose_add(text, "%.*s*%s", (int)(operand - plain), plain, operand + (*operand == '*'));
}

static bool is_indirect(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *target)
{
	return (decoded->mnemonic == ZYDIS_MNEMONIC_CALL ||
		decoded->mnemonic == ZYDIS_MNEMONIC_JMP) &&
	       target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static char *spell(struct dso *dso, u64 pc, const ZydisDecodedInstruction *decoded,
		   const ZydisDecodedOperand *operands)
{
	struct prose text = {};
	ZydisFormatter formatter;
	char buf[256];

	init_formatter(&formatter);
	if (!ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, decoded, operands,
							  decoded->operand_count_visible, buf,
							  sizeof(buf), pc, NULL)))
		return estrdup("(bad)");
	if (is_indirect(decoded, operands))
		add_with_star(&text, buf);
	else
		prose_add(&text, "%s", buf);
	for (unsigned int i = 0; i < decoded->operand_count_visible; i++) {
		bool is_data = operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY;
		ZyanU64 target;

		/* An offset into a thread's own storage is no address. */
		if (is_data && operands[i].mem.segment == ZYDIS_REGISTER_FS)
			continue;
		if (ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(decoded, &operands[i], pc, &target)))
			name_target(&text, dso, pc, target, is_data);
	}
	return text.text;
}

static u8 *read_code(struct dso *dso, u64 pc, u64 *size)
{
	const struct dso_image *image = dso->image;

	if (!image || (image->file.elf && !elffile_is_x86_64(image->file.elf)))
		return NULL;
	return dso_read_code(dso, pc, size);
}

char *disassemble(struct dso *dso, u64 pc, unsigned int *length)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	u64 size = ZYDIS_MAX_INSTRUCTION_LENGTH;
	u8 *code = read_code(dso, pc, &size);
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;
	bool is_valid;

	if (!code)
		return NULL;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	is_valid = ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &decoded, operands));
	free(code);
	*length = is_valid ? decoded.length : 1;
	return is_valid ? spell(dso, pc, &decoded, operands) : estrdup("(bad)");
}
