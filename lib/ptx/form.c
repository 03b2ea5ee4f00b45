/* Matching mnemonics against the rows. */
#include "ptx/form.h"

#include <string.h>

#include "base/arithmetic.h"

#define MASK(bits) (UINT64_MAX >> (64 - (bits)))
#define TOP(bits) (UINT64_C(1) << ((bits)-1))
#define PLAIN(kind, bits, parts)               \
    {                                          \
        kind, bits, parts, 0, 0, MASK(bits), 0 \
    }
#define SIGNED(bits, parts)                                     \
    {                                                           \
        FY_PTX_SIGNED, bits, parts, 0, 0, MASK(bits), TOP(bits) \
    }
#define FLOAT(bits, parts, exponent, fraction)                               \
    {                                                                        \
        FY_PTX_FLOAT, bits, parts, exponent, fraction, MASK(bits), TOP(bits) \
    }

static const struct {
    const char *name;
    fy_ptx_type type;
} types[] = {
    {"pred", PLAIN(FY_PTX_PREDICATE, 1, 1)},
    {"b8", PLAIN(FY_PTX_BITS, 8, 1)},
    {"b16", PLAIN(FY_PTX_BITS, 16, 1)},
    {"b32", PLAIN(FY_PTX_BITS, 32, 1)},
    {"b64", PLAIN(FY_PTX_BITS, 64, 1)},
    {"u2", PLAIN(FY_PTX_UNSIGNED, 2, 1)},
    {"u4", PLAIN(FY_PTX_UNSIGNED, 4, 1)},
    {"u8", PLAIN(FY_PTX_UNSIGNED, 8, 1)},
    {"u16", PLAIN(FY_PTX_UNSIGNED, 16, 1)},
    {"u32", PLAIN(FY_PTX_UNSIGNED, 32, 1)},
    {"u64", PLAIN(FY_PTX_UNSIGNED, 64, 1)},
    {"u16x2", PLAIN(FY_PTX_UNSIGNED, 16, 2)},
    {"s2", SIGNED(2, 1)},
    {"s4", SIGNED(4, 1)},
    {"s8", SIGNED(8, 1)},
    {"s16", SIGNED(16, 1)},
    {"s32", SIGNED(32, 1)},
    {"s64", SIGNED(64, 1)},
    {"s16x2", SIGNED(16, 2)},
    {"f16", FLOAT(16, 1, 5, 10)},
    {"f16x2", FLOAT(16, 2, 5, 10)},
    {"bf16", FLOAT(16, 1, 8, 7)},
    {"bf16x2", FLOAT(16, 2, 8, 7)},
    {"tf32", FLOAT(32, 1, 8, 10)},
    {"f32", FLOAT(32, 1, 8, 23)},
    {"f64", FLOAT(64, 1, 11, 52)},
    {"e4m3x2", FLOAT(8, 2, 4, 3)},
    {"e5m2x2", FLOAT(8, 2, 5, 2)},
};

/* What a modifier adds to a form. Those not listed only choose a row, or are hints. */
static const struct effect {
    const char *word;
    unsigned flags, comparison, vector;
    fy_ptx_rounding rounding;
    fy_ptx_space space;
    fy_ptx_operation operation;
} effects[] = {
    {"rn", .flags = FY_PTX_ROUNDED},
    {"rz", .flags = FY_PTX_ROUNDED, .rounding = FY_PTX_TO_ZERO},
    {"rm", .flags = FY_PTX_ROUNDED, .rounding = FY_PTX_DOWN},
    {"rp", .flags = FY_PTX_ROUNDED, .rounding = FY_PTX_UP},
    {"rna", .flags = FY_PTX_ROUNDED, .rounding = FY_PTX_AWAY},
    {"rni", .flags = FY_PTX_INTEGRAL},
    {"rzi", .flags = FY_PTX_INTEGRAL, .rounding = FY_PTX_TO_ZERO},
    {"rmi", .flags = FY_PTX_INTEGRAL, .rounding = FY_PTX_DOWN},
    {"rpi", .flags = FY_PTX_INTEGRAL, .rounding = FY_PTX_UP},
    {"ftz", .flags = FY_PTX_FTZ},
    {"sat", .flags = FY_PTX_SAT},
    {"satfinite", .flags = FY_PTX_SATFINITE},
    {"relu", .flags = FY_PTX_RELU},
    {"NaN", .flags = FY_PTX_KEEP_NAN},
    {"xorsign", .flags = FY_PTX_XORSIGN},
    {"clamp", .flags = FY_PTX_CLAMP},
    {"shiftamt", .flags = FY_PTX_SHIFT_AMOUNT},
    {"volatile", .flags = FY_PTX_ORDERED},
    {"relaxed", .flags = FY_PTX_ORDERED},
    {"acquire", .flags = FY_PTX_ORDERED},
    {"release", .flags = FY_PTX_ORDERED},
    {"cv", .flags = FY_PTX_ORDERED},
    {"v2", .vector = 2},
    {"v4", .vector = 4},
    {"v8", .vector = 8},
    {"global", .space = FY_PTX_GLOBAL},
    {"const", .space = FY_PTX_CONST},
    {"shared", .space = FY_PTX_SHARED},
    {"shared::cta", .space = FY_PTX_SHARED},
    {"local", .space = FY_PTX_LOCAL},
    {"param", .space = FY_PTX_PARAM},
    {"param::entry", .space = FY_PTX_PARAM},
    {"param::func", .space = FY_PTX_PARAM},
    {"eq", .comparison = FY_PTX_EQUAL},
    {"ne", .comparison = FY_PTX_LESS | FY_PTX_GREATER},
    {"lt", .comparison = FY_PTX_LESS},
    {"le", .comparison = FY_PTX_LESS | FY_PTX_EQUAL},
    {"gt", .comparison = FY_PTX_GREATER},
    {"ge", .comparison = FY_PTX_GREATER | FY_PTX_EQUAL},
    {"lo", .comparison = FY_PTX_LESS},
    {"ls", .comparison = FY_PTX_LESS | FY_PTX_EQUAL},
    {"hi", .comparison = FY_PTX_GREATER, .flags = FY_PTX_HIGH},
    {"hs", .comparison = FY_PTX_GREATER | FY_PTX_EQUAL},
    {"equ", .comparison = FY_PTX_UNORDERED | FY_PTX_EQUAL},
    {"neu", .comparison = FY_PTX_UNORDERED | FY_PTX_LESS | FY_PTX_GREATER},
    {"ltu", .comparison = FY_PTX_UNORDERED | FY_PTX_LESS},
    {"leu", .comparison = FY_PTX_UNORDERED | FY_PTX_LESS | FY_PTX_EQUAL},
    {"gtu", .comparison = FY_PTX_UNORDERED | FY_PTX_GREATER},
    {"geu", .comparison = FY_PTX_UNORDERED | FY_PTX_GREATER | FY_PTX_EQUAL},
    {"num", .comparison = FY_PTX_LESS | FY_PTX_EQUAL | FY_PTX_GREATER},
    {"nan", .comparison = FY_PTX_UNORDERED},
    {"and", .operation = FY_PTX_AND},
    {"or", .operation = FY_PTX_OR},
    {"xor", .operation = FY_PTX_XOR},
    {"add", .operation = FY_PTX_ADD},
    {"min", .operation = FY_PTX_MIN},
    {"max", .operation = FY_PTX_MAX},
    {"inc", .operation = FY_PTX_INC},
    {"dec", .operation = FY_PTX_DEC},
    {"exch", .operation = FY_PTX_EXCH},
    {"cas", .operation = FY_PTX_CAS},
};

static const fy_ptx_row *const tables[] = {
    fy_ptx_move_rows,  fy_ptx_memory_rows,     fy_ptx_integer_rows, fy_ptx_bit_rows,
    fy_ptx_float_rows, fy_ptx_compare_rows,    fy_ptx_convert_rows, fy_ptx_control_rows,
    fy_ptx_call_rows,  fy_ptx_collective_rows, fy_ptx_barrier_rows, fy_ptx_atomic_rows,
    fy_ptx_half_rows,  fy_ptx_video_rows,      fy_ptx_service_rows, fy_ptx_barrier_object_rows,
};

#define VIDEO_PAIRS \
    "vadd2|vadd4|vsub2|vsub4|vavrg2|vavrg4|vabsdiff2|vabsdiff4|vmin2|vmin4|vmax2|vmax4"

/* Real instructions that no row has: those of these names, if any,
 * whose mnemonics hold the mark. */
static const struct {
    const char *kind;
    const char *names;
    const char *mark;
} refused[] = {
    {"tensor-core", "wmma|mma|wgmma|ldmatrix|stmatrix|movmatrix|tcgen05|tensormap", ""},
    {"texture", "tex|tld4|txq|istypep", ""},
    {"surface", "suld|sust|sured|suq", ""},
    {"cluster", "mapa|getctarank|clusterlaunchcontrol|multimem", ""},
    {"transaction barrier", "mbarrier", "_tx"},
    {"scalar or comparing video", "vadd|vsub|vabsdiff|vmin|vmax|vshl|vshr|vmad|vset|vset2|vset4",
     ""},
    {"register-count", "setmaxnreg", ""},
    {"bulk-copy", NULL, ".bulk"},
    {"cluster", NULL, "cluster"},
    {"asynchronous barrier", NULL, ".mbarrier"},
    {"tensor-map", NULL, ".tensormap"},
    {"128-bit", NULL, ".b128"},
    {"asynchronous store", "st|red", ".async"},
    {"paired single-precision", "add|sub|mul|fma", ".f32x2"},
    {"mixed-precision", "add|sub|fma", ".f32.f16"},
    {"mixed-precision", "add|sub|fma", ".f32.bf16"},
    {"out-of-bounds", "fma", ".oob"},
    {"three-input", "min|max", ".abs.f32"},
    {"flushing double-precision", "rcp", ".ftz.f64"},
    {"stochastic rounding", "cvt", ".rs."},
    {"microscaling", "cvt", ".e2m"},
    {"microscaling", "cvt", ".e3m"},
    {"microscaling", "cvt", ".ue8m0"},
    {"floating-point reduction", "redux", ".f32"},
    {"vector move", "mov", ".v"},
    {"mixed-sign video", VIDEO_PAIRS, ".u32.s32"},
    {"mixed-sign video", VIDEO_PAIRS, ".s32.u32"},
};

static bool is_word(const char *word, const char *text, size_t length)
{
    return strncmp(word, text, length) == 0 && word[length] == '\0';
}

const fy_ptx_type *fy_ptx_type_named(const char *name, size_t length)
{
    for (size_t i = 0; i < FY_COUNT(types); i++)
        if (is_word(types[i].name, name, length))
            return &types[i].type;
    return NULL;
}

/* Whether the word is among the alternatives that start at `group`. */
static bool group_has(const char *group, const char *word, size_t length)
{
    for (;; group++) {
        size_t size = strcspn(group, "|? ");
        if (size == length && memcmp(group, word, length) == 0)
            return true;
        group += size;
        if (*group != '|')
            return false;
    }
}

static const char *next_group(const char *group)
{
    group += strcspn(group, " ");
    return group + (*group == ' ');
}

/* The index of the first group outside `taken` that has the word, or -1. */
static int find_group(const char *group, uint32_t taken, const char *word, size_t length)
{
    for (int index = 0; *group; group = next_group(group), index++)
        if (!(taken >> index & 1) && group_has(group, word, length))
            return index;
    return -1;
}

static bool has_required_groups(const char *group, uint32_t taken)
{
    for (; *group; group = next_group(group), taken >>= 1)
        if (!(taken & 1) && group[strcspn(group, " ") - 1] != '?')
            return false;
    return true;
}

static void apply_effect(fy_ptx_form *form, const char *word, size_t length)
{
    for (const struct effect *effect = effects; effect < effects + FY_COUNT(effects); effect++) {
        if (!is_word(effect->word, word, length))
            continue;
        form->flags |= effect->flags;
        form->comparison |= effect->comparison;
        form->vector = FY_MAX(form->vector, effect->vector);
        form->rounding |= effect->rounding;
        form->operation |= effect->operation;
        if (!form->space)
            form->space = effect->space;
    }
}

static bool match_row(const fy_ptx_row *row, const char *mnemonic, fy_ptx_form *out)
{
    fy_ptx_form form = {.row = row, .mnemonic = mnemonic, .vector = 1};
    uint32_t taken = 0;
    uint32_t before_type = 0;
    for (const char *word = strchr(mnemonic, '.'); word; word = strchr(word, '.')) {
        size_t length = strcspn(++word, ".");
        const fy_ptx_type *type = fy_ptx_type_named(word, length);
        int group = find_group(row->modifiers, type ? taken | before_type : taken, word, length);
        if (group < 0)
            return false;
        taken |= 1U << group;
        if (!type) {
            apply_effect(&form, word, length);
            continue;
        }
        before_type = (1U << group) - 1;
        if (!form.type.kind)
            form.type = *type;
        else if (!form.second_type.kind)
            form.second_type = *type;
    }
    if (!has_required_groups(row->modifiers, taken))
        return false;
    *out = form;
    return true;
}

static bool names(const fy_ptx_row *row, const char *mnemonic)
{
    return row->name[0] == mnemonic[0] && is_word(row->name, mnemonic, strcspn(mnemonic, "."));
}

static bool match_table(const fy_ptx_row *row, const char *mnemonic, fy_ptx_form *out)
{
    for (; row->name; row++)
        if (names(row, mnemonic) && match_row(row, mnemonic, out))
            return true;
    return false;
}

bool fy_ptx_match_form(const char *mnemonic, fy_ptx_form *out)
{
    for (size_t i = 0; i < FY_COUNT(tables); i++)
        if (match_table(tables[i], mnemonic, out))
            return true;
    return false;
}

bool fy_ptx_is_instruction(const char *mnemonic)
{
    for (size_t i = 0; i < FY_COUNT(tables); i++)
        for (const fy_ptx_row *row = tables[i]; row->name; row++)
            if (names(row, mnemonic))
                return true;
    return false;
}

const char *fy_ptx_refused_kind(const char *mnemonic)
{
    for (size_t i = 0; i < FY_COUNT(refused); i++)
        if ((!refused[i].names || group_has(refused[i].names, mnemonic, strcspn(mnemonic, "."))) &&
            strstr(mnemonic, refused[i].mark))
            return refused[i].kind;
    return NULL;
}
