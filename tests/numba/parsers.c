/* The three languages that a kernel's file may hold: signatures, mangled names and exports. */
#include "base/alloc.h"
#include "base/arithmetic.h"
#include "compat/numba/archive.h"
#include "compat/numba/mangled.h"
#include "tests/numba/fixtures.h"

#define AUTO_SIGNATURE __attribute__((cleanup(fy_signature_free)))

static const char *const notations[][2] = {
    {"", ""},
    {" void ( f4 , i8 , ) ", "float32, int64"},
    {"(boolean, intp[:], c8[:,:,::1], u1[::1,:])",
     "bool, int64[:], complex64[:, :, ::1], uint8[::1, :]"},
    {"Array(f2, 1, \"F\"), Array(f8, 0, 'C'), Array(i4,2,'A',aligned=False,readonly=True)",
     "float16[::1], Array(float64, 0, 'C'), Array(int32, 2, 'A', readonly=True, aligned=False)"},
    {"UniTuple(Tuple((i1,)), 2), Tuple(())", "Tuple((Tuple((int8,)), Tuple((int8,)))), Tuple(())"},
    {"voidptr, CPointer(void), CPointer(f4)", "CPointer(void), CPointer(void), CPointer(float32)"},
    {"Record, Record[:], dtype('S3')[:], dtype([('a)', '<i2', (2,))])",
     "Record, Record[:], dtype('S3')[:], dtype([('a)', '<i2', (2,))])"},
};

/* As Numba mangles them. */
static const char *const manglings[][2] = {
    {"_ZN8__main__1fB2v1B4cw51E", ""},
    {"_Z1fB3v12bahstijxyDhfd9complex6410complex128",
     "bool, int8, uint8, int16, uint16, int32, uint32, int64, uint64, float16, float32, float64, "
     "complex64, complex128"},
    {"_ZN1m1fB2v1E5ArrayIdLi2E1F7mutable7alignedE5ArrayIDhLi0E1C8readonly9unalignedE",
     "float64[::1, :], Array(float16, 0, 'C', readonly=True, aligned=False)"},
    {"_ZN1m1fB2v1E8UniTupleIiLi2EE5TupleIi5ArrayIfLi1E1A7mutable7alignedEE5Tuplef",
     "Tuple((int32, int32)), Tuple((int32, float32[:])), Tuple(()), float32"},
    {"_ZN1m1fB2v1E6RecordILi479EE5ArrayI6RecordILi479EELi1E1C7mutable7alignedE",
     "Record, Record[::1]"},
    {"_ZN1m1fB2v1E25IntEnum_3cint64_3e_28C_2924Enum_3cfloat64_3e_28D_2910float32_2a7void_2a",
     "int64, float64, CPointer(float32), CPointer(void)"},
    {"_ZN1m1fB2v1E18datetime64_5bns_5d5ArrayI20_5bunichr_20x_204_5dLi1E1A7mutable7alignedE"
     "5ArrayI18_5bchar_20x_204_5dLi1E1A7mutable7alignedE13__nv_bfloat16",
     "dtype('datetime64[ns]'), dtype('U4')[:], dtype('S4')[:], bfloat16"},
    {"_ZN1m1fB2v1E20P_28int64_20x_202_29i24omitted_28default_3d3_293FooIN1a1bELi3EE",
     "?, int32, ?"},
};

static const char small_export[] = "ferry-kernels 1\n"
                                   "kernel 1:f 5:int32 1:e\nargument 1:a\ncooperative\n"
                                   "max_registers 32\ncarveout 5\nraise 1 1:E 0: 1:f 1:p 7\n"
                                   "ptx 7:a\nend\nb\nkernel 1:g 0: 1:g\nptx 1:c\nend\n";

static ferry_status read_notation(fy_span text, fy_text *phrase)
{
    AUTO_SIGNATURE fy_signature signature = {0};
    FERRY_TRY(fy_signature_parse(&signature, text));
    ck_assert(fy_signature_refines(&signature, &signature));
    fy_signature_describe(&signature, phrase);
    return FERRY_OK;
}

static ferry_status read_mangled(fy_span text, fy_text *phrase)
{
    AUTO_SIGNATURE fy_signature signature = {0};
    fy_mangled name = fy_mangled_split(text);
    if (name.by_numba)
        FERRY_TRY(fy_mangled_signature(&name, &signature));
    fy_signature_describe(&signature, phrase);
    return FERRY_OK;
}

static ferry_status read_export(fy_span text, fy_text *phrase)
{
    fy_span rest;
    FERRY_TRY(fy_archive_open(text, &rest));
    fy_span lines;
    fy_line line;
    while (fy_archive_take_kernel(&rest, &lines, &line)) {
        fy_text_format(phrase, "%.*s:", FY_SPAN_EXCERPT(line.texts[0]));
        while (fy_archive_take(&lines, FY_PTX_LINE, &line))
            fy_text_format(phrase, "%.*s;", FY_SPAN_EXCERPT(line.texts[0]));
    }
    ck_assert_uint_eq(rest.size, 0);
    return FERRY_OK;
}

typedef ferry_status reader(fy_span text, fy_text *phrase);

static void check_reading(reader *read, const char *text, const char *expected)
{
    fy_text phrase = FY_FIXED_TEXT();
    CK_OK(read(fy_span_of(text), &phrase));
    ck_assert_str_eq(phrase.data, expected);
}

static void check_refusal(reader *read, const char *text, const char *message)
{
    fy_text phrase = FY_FIXED_TEXT();
    CK_FAILS(read(fy_span_of(text), &phrase), FERRY_VALUE_ERROR, message);
}

TEST(signatures_are_read_and_written_back_in_one_spelling)
{
    for (size_t i = 0; i < FY_COUNT(notations); i++) {
        check_reading(read_notation, notations[i][0], notations[i][1]);
        check_reading(read_notation, notations[i][1], notations[i][1]);
    }
}

TEST(a_bad_signature_names_the_place)
{
    check_refusal(read_notation, "f4, float33", "expected a type at byte 4");
    check_refusal(read_notation, "f4 f4", "expected ',' or the end at byte 3");
    check_refusal(read_notation, "f4[:, ::1, :]", "::1 on the first or the last axis");
    check_refusal(read_notation, "f4[::1, ::1]", "expected ']'");
    check_refusal(read_notation, "Array(f4, 33, 'C')", "at most 32 axes");
    check_refusal(read_notation, "Array(f4, 1, 'K')", "expected 'C', 'F' or 'A'");
    check_refusal(read_notation, "dtype('S3')", "a string cannot be passed by value");
    check_refusal(read_notation, "dtype([('a', 'f4')", "expected ')'");
}

TEST(mangled_names_spell_out_their_types)
{
    for (size_t i = 0; i < FY_COUNT(manglings); i++) {
        fy_mangled name = fy_mangled_split(fy_span_of(manglings[i][0]));
        ck_assert(name.by_numba && fy_mangled_is_called(&name, "f"));
        check_reading(read_mangled, manglings[i][0], manglings[i][1]);
    }
}

TEST(other_names_are_not_taken_for_numbas)
{
    static const char *const names[][2] = {{"saxpy", "saxpy"},
                                           {"_Z5saxpyfPfS_", "saxpy"},
                                           {"_ZN2ns1fB5cxx11Ei", "f"},
                                           {"_Z9short", "_Z9short"},
                                           {"_ZN", "_ZN"}};
    for (size_t i = 0; i < FY_COUNT(names); i++) {
        fy_mangled name = fy_mangled_split(fy_span_of(names[i][0]));
        ck_assert(!name.by_numba && fy_span_is(name.plain, names[i][1]));
    }
}

static char *repeated(const char *start, const char *piece, size_t times)
{
    char *text = malloc(strlen(start) + strlen(piece) * times + 1);
    ck_assert_ptr_nonnull(text);
    char *end = stpcpy(text, start);
    while (times--)
        end = stpcpy(end, piece);
    return text;
}

TEST(huge_and_deep_types_are_refused_by_their_limits)
{
    static const struct {
        reader *read;
        const char *start, *piece, *message;
    } cases[] = {
        {read_notation, "", "Tuple((", "32 deep"},
        {read_notation, "", "f4,", "4096 types"},
        {read_notation, "f4[", ":,", "32 axes"},
        {read_notation, "UniTuple(UniTuple(f4, 4000), 2147483647)", "", "4096 types"},
        {read_mangled, "_Z1fB2v1", "5TupleI", "32 deep"},
        {read_mangled, "_Z1fB2v1", "i", "4096 types"},
        {read_mangled, "_Z1fB2v1", "1aI", "not as Numba mangles"},
        {read_mangled, "_Z1fB2v1", "9", "not as Numba mangles"},
        {read_mangled, "_Z1fB2v18UniTupleI5TupleLi2147483647EE", "", "4096 types"},
    };
    for (size_t i = 0; i < FY_COUNT(cases); i++) {
        FY_AUTO_FREE char *text = repeated(cases[i].start, cases[i].piece, 100000);
        check_refusal(cases[i].read, text, cases[i].message);
    }
}

TEST(an_export_is_read_by_its_lengths_and_not_its_text)
{
    check_reading(read_export, small_export, "f:a\nend\nb;g:c;");
}

TEST(a_damaged_or_later_export_is_refused)
{
    check_refusal(read_export, "ferry-kernels 3\nend\n", "is in format 3, and ferry 1.");
    check_refusal(read_export, "ferry-kernels 1 end\n", "does not end its line");
    check_refusal(read_export, "ferry-kernels 1\nptx 1:a\nend\n", "belongs to no kernel");
    check_refusal(read_export, "ferry-kernels 1\nkernal 0: 0: 0:\nend\n", "at byte 16");
    check_refusal(read_export, "ferry-kernels 1\nkernel 99999999999:", "malformed");
    check_refusal(read_export, "ferry-kernels 1\nend\nend\n", "follows its end");
    for (size_t size = 0; size < sizeof small_export - 2; size++) {
        fy_text phrase = FY_FIXED_TEXT();
        CK_FAILS(read_export((fy_span){small_export, size}, &phrase), FERRY_VALUE_ERROR, "damaged");
    }
}

/* Each mutant is in a block of its exact size, so that a sanitizer sees a read past its end. */
static void read_mutants(reader *read, const char *text, uint64_t *random)
{
    size_t length = strlen(text);
    for (int round = 0; round < 400 && length > 0; round++) {
        size_t size = round % 4 ? length : 1 + test_random(random) % length;
        FY_AUTO_FREE char *mutant = malloc(size);
        memcpy(mutant, text, size);
        for (int change = 0; change <= round % 3; change++) {
            uint64_t bits = test_random(random);
            mutant[(bits >> 32) % size] = (char)(bits & 256 ? text[bits % length] : (char)bits);
        }
        fy_text phrase = FY_FIXED_TEXT();
        ferry_status status = read((fy_span){mutant, size}, &phrase);
        if (status != FERRY_OK && status != FERRY_VALUE_ERROR && status != FERRY_TYPE_ERROR)
            ck_abort_msg("%.*s: %s", (int)size, mutant, ferry_last_error());
    }
}

TEST(mutated_text_gives_a_result_or_an_error)
{
    uint64_t random = test_seed();
    for (size_t i = 0; i < FY_COUNT(notations); i++)
        read_mutants(read_notation, notations[i][0], &random);
    for (size_t i = 0; i < FY_COUNT(manglings); i++)
        read_mutants(read_mangled, manglings[i][0], &random);
    read_mutants(read_export, small_export, &random);
}
