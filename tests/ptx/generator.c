#include "tests/ptx/generator.h"

#include <stdio.h>

#include "base/text.h"
#include "tests/ptx/rig.h"

enum {
    STATEMENTS = 36,
    MAX_DEPTH = 3,
    MAX_VISIBLE = 1000
};

/* The letters that start the names of registers of 32 and 64 bits, singles,
 * doubles and predicates. */
static const char kinds[] = "rdfgp";

typedef struct scope {
    unsigned counts[sizeof kinds - 1];
} scope;

typedef struct generator {
    uint64_t state;
    fy_text text;
    unsigned names; /* that have been used, for registers and labels */
    unsigned visible[sizeof kinds - 1][MAX_VISIBLE];
    scope scope;
} generator;

static unsigned below(generator *self, unsigned limit)
{
    return (unsigned)(test_random(&self->state) % limit);
}

/* Mostly one of the latest, so that chains form. */
static unsigned choose_register(generator *self, size_t kind)
{
    unsigned count = self->scope.counts[kind];
    return self->visible[kind][count - 1 - below(self, below(self, 2) ? FY_MIN(count, 3U) : count)];
}

/*
 * Writes a pattern. <r is a register of that kind, >r a new one, ^r the latest before this
 * statement, and (x,y) one of the choices. A new register can be read from the next statement on.
 */
static void expand(generator *self, const char *pattern)
{
    scope next = self->scope;
    for (const char *at = pattern; *at; at++) {
        const size_t kind =
            at[1] && strchr("<>^", *at) ? (size_t)(strchr(kinds, at[1]) - kinds) : 0;
        if (strchr("<>^", *at)) {
            unsigned number = self->visible[kind][FY_MAX(self->scope.counts[kind], 1U) - 1];
            if (*at == '>')
                number = self->visible[kind][next.counts[kind]++] = ++self->names;
            else if (*at == '<')
                number = choose_register(self, kind);
            fy_text_format(&self->text, "%%%c%u", at[1], number);
            at++;
        } else if (*at == '(') {
            unsigned count = 1;
            for (const char *end = at; *end != ')'; end++)
                count += *end == ',';
            for (unsigned skipped = below(self, count); skipped > 0; skipped--)
                at = strchr(at + 1, ',');
            fy_text_append(&self->text, at + 1, strcspn(at + 1, ",)"));
            at = strchr(at, ')');
        } else {
            fy_text_append(&self->text, *at == '`' ? "(" : *at == '\'' ? ")" : at, 1);
            if (*at == ';')
                self->scope = next;
        }
    }
    fy_text_add(&self->text, "\n");
}

#define SMALL "(0,1,2,3,4,5,16,31,32,33,100,-1,-7,-16)"
#define EDGY "(0x7FFFFFF0,0x80000005,0xFFFFFFEB,0x10000000,1,-9,40)"
#define TEST_OF "(eq,ne,lt,le,gt,ge)"
#define GUARD "(,,,,,@%odd ,@!%low )"
/* Addresses with room for any access, in the first half of the rig's memory and in
 * shared memory. */
#define GLOBAL "and.b32 >r, <r, (255,127,252,63); mad.wide.u32 >d, ^r, (16,16,8,24), %out;"
#define WORD "and.b64 >d, <d, (1023,511); shl.b64 >d, ^d, 2; add.s64 >d, ^d, %out;"
#define SHARED "and.b32 >r, <r, (255,127,15); mad.lo.u32 >r, ^r, (4,4,8), %tile;"

/* A ` and a ' stand for parentheses. */
static const char *const statements[] = {
    "mov.u32 >r, (%tid.x,%tid.x,%tid.y,%tid.z,%laneid,%ctaid.x,%ntid.x,%warpid,%lanemask_lt,%i);",
    "(add,sub).s32 >r, <r, <r;",
    "(add,sub).s32 >r, %t, " EDGY ";",
    "(add,sub,mul.lo).s32 >r, <r, " SMALL ";",
    "mad.lo.s32 >r, <r, (%b,%n,3), <r;",
    "(neg.s32,not.b32,mov.b32,abs.s32,popc.b32) >r, <r;",
    "(shl.b32,shr.s32,shr.u32) >r, <r, (1,2,4,5,8,31,32,%b);",
    "(and,or,xor).b32 >r, <r, (1,3,31,255,-32,-16,0x80000000,0x7FFFFFFF);",
    "(div,rem,min,max,mul.hi).(s32,u32) >r, <r, (7,%n,%t,-1);",
    "cvt.s64.(s32,u32) >d, <r;",
    "cvt.u32.u64 >r, <d;",
    "mul.wide.(s32,u32) >d, <r, (4,-8,%n,%b);",
    "mad.wide.(s32,u32) >d, %n, <r, <d;",
    "(add,sub,mul.lo).s64 >d, <d, <d;",
    "shr.s64 >d, <d, 63; and.b64 >d, ^d, 77; add.s64 >d, ^d, <d;",
    "(shl.b64,shr.u64) >d, <d, (1,3,32,62);",
    "mov.b64 >d, {<r, <r}; mov.b64 {>r, >r}, <d;",
    "add.cc.u32 >r, <r, <r; addc.u32 >r, <r, 0;",
    "setp." TEST_OF ".(s32,u32) >p, <r, (0,0,5,17,40,%n,-3);",
    "setp." TEST_OF ".(s32,u32) >p|>p, (9,%b), <r;",
    "setp." TEST_OF ".(s64,u64) >p, <d, (0,20,-4,%out);",
    "setp.(lt,geu,eq,nan).f32 >p, <f, <f;",
    "setp.(gt,leu,num).and.f64 >p, <g, <g, (,!)<p;",
    "(and,or,xor).pred >p, <p, (,!)<p;",
    "selp.b32 >r, <r, <r, <p;",
    "selp.b64 >d, <d, <d, <p;",
    "selp.f64 >g, <g, <g, <p;",
    "(add,sub,mul,mul,div.rn,min,add.rz,mul.rm.ftz).f32 >f, <f, <f;",
    "fma.(rn,rn,rm).f32 >f, <f, <f, (1.0,-0.0); (neg,abs,sqrt.rn,ex2.approx,mov).f32 >f, ^f;",
    "(add,sub,mul,mul,div.rn,max,add.rp).f64 >g, <g, <g;",
    "fma.rn.f64 >g, <g, <g, <g; (neg,abs,sqrt.rn,mov).f64 >g, ^g;",
    "cvt.rn.f32.s32 >f, <r; cvt.rn.f64.s64 >g, <d; cvt.f64.f32 >g, <f;",
    "mov.b32 >r, <f; mov.b64 >d, <g; cvt.rzi.s32.f32 >r, <f;",
    GUARD "mov.b32 <r, <r;",
    "@(,!)<p add.s32 <r, <r, (1,32,%n);",
    GUARD "add.s64 <d, <d, (1,64);",
    GUARD "(mul,add).f64 <g, <g, <g;",
    GUARD "(mul,add).f32 <f, <f, <f;",
    GUARD "setp.lt.s32 <p, <r, 20;",
    GLOBAL "ld.global.(u32,s8,u16) >r, [^d+(0,4)]; ld.f64 >g, [^d];",
    WORD "ld.f32 >f, [^d+(0,4,64)]; " GUARD "ld.global.s32 <d, [^d];",
    "ld.global.v2.u32 {>r, >r}, [%out+(0,64)]; ld.u32 >r, [%own];",
    WORD "@(,!)<p st.global.(u32,u8,u16) [^d+4096], <r;",
    GLOBAL "st.v2.f32 [^d+8192], {<f, <f};",
    SHARED "ld.shared.u32 >r, [^r+(0,4)];",
    SHARED GUARD "st.shared.f32 [^r], <f;",
    SHARED "atom.shared.(add.u32,exch.b32) >r, [^r], %n;",
    "and.b64 >d, <d, 12; add.s64 >d, ^d, %cells; st.u32 [^d], <r; ld.u32 >r, [%cells+(0,8)];",
    WORD GUARD "red.(add.u32,max.s32,xor.b32) [^d+4096], <r;",
    "atom.add.u32 >r, [%out+(4096,4100)], 1; red.add.f32 [%out+4104], <f;",
    "activemask.b32 >r; shfl.sync.(up,down,bfly,idx).b32 >r|>p, <r, (1,3,%t), (31,0,0x181F), ^r;",
    "activemask.b32 >r; vote.sync.(all,any,uni).pred >p, <p, ^r; vote.sync.ballot.b32 >r, !<p, ^r;",
    "activemask.b32 >r; match.any.sync.b32 >r, <r, ^r;",
    "call `>r', halve, `<r, <d';",
};

static const char *const rare_statements[] = {
    "bar.sync 0;",
    "bar.sync 0;",
    "bar.red.popc.u32 >r, 0, <p;",
    "shfl.sync.bfly.b32 >r, <r, 1, 31, -1;",
    "setp.eq.u32 >p, <r, (3,7); @^p (ret,exit);",
    "and.b32 >r, <r, 4095; mad.wide.u32 >d, ^r, 4, %out; ld.u32 >r, [^d+(0,0,0,4,400)];",
};

static void write_block(generator *self, unsigned depth, unsigned count);

static void write_choice(generator *self, unsigned depth)
{
    char pattern[64];
    const unsigned label = ++self->names;
    (void)snprintf(pattern, sizeof pattern, "@(,!)<p bra else%u;", label);
    expand(self, pattern);
    write_block(self, depth + 1, 1 + below(self, 4));
    fy_text_format(&self->text, "bra end%u; else%u:\n", label, label);
    write_block(self, depth + 1, below(self, 3));
    fy_text_format(&self->text, "end%u:\n", label);
}

/* The counter is out of the statements' reach, but they get a copy. */
static void write_loop(generator *self, unsigned depth)
{
    char pattern[200];
    const unsigned n = ++self->names;
    (void)snprintf(pattern, sizeof pattern,
                   "and.b32 %%r%u, (2,%%n,%%t,%%i), 3; top%u: mov.b32 >r, %%r%u;", n, n, n);
    expand(self, pattern);
    write_block(self, depth + 1, 1 + below(self, 4));
    (void)snprintf(pattern, sizeof pattern, "sub.s32 %%r%u, %%r%u, 1; setp.ge.s32 %%p%u, %%r%u, 0;",
                   n, n, n, n);
    expand(self, pattern);
    if (below(self, 3) == 0) {
        (void)snprintf(pattern, sizeof pattern, "and.pred >p, <p, %%p%u; @^p bra (top%u,end%u);", n,
                       n, n);
        expand(self, pattern);
        write_block(self, depth + 1, 1);
    }
    fy_text_format(&self->text, "@%%p%u bra top%u; end%u:\n", n, n, n);
}

/* Some of what the block has worked out goes into the thread's result. */
static void write_block(generator *self, unsigned depth, unsigned count)
{
    const scope outer = self->scope;
    for (unsigned i = 0; i < count; i++) {
        const unsigned luck = below(self, 100);
        if (luck < 8 && depth < MAX_DEPTH)
            write_choice(self, depth);
        else if (luck < 14 && depth < MAX_DEPTH)
            write_loop(self, depth);
        else if (luck >= (depth ? 99 : 94))
            expand(self, rare_statements[below(self, FY_COUNT(rare_statements))]);
        else
            expand(self, statements[below(self, FY_COUNT(statements))]);
    }
    static const char *const folds[] = {"cvt.u64.u32 %x, %r", "mov.b64 %x, %d",
                                        "cvt.u64.u32 %x, %f", "mov.b64 %x, %g",
                                        "selp.b64 %x, 5, 9, %p"};
    for (size_t kind = 0; kind < FY_COUNT(folds); kind++)
        for (unsigned i = outer.counts[kind]; i < self->scope.counts[kind]; i++)
            if (below(self, 3))
                fy_text_format(&self->text, "%s%u; mad.lo.u64 %%sum, %%sum, 33, %%x;\n",
                               folds[kind], self->visible[kind][i]);
    self->scope = outer;
}

static const char start[] = HEADER
    ".func (.reg .b32 y) halve(.reg .b32 x, .reg .b64 z) { .reg .pred p; cvt.u32.u64 y, z;"
    "again: shr.u32 x, x, 9; add.u32 y, y, x; setp.eq.u32 p, x, 1; @p ret; setp.ne.u32 p, x, 0; @p "
    "bra again; }\n"
    ".entry k(.param .u64 out) { .shared .align 8 .b8 tile[2052]; .local .align 8 .b8 cells[16];"
    ".reg .b32 %r<9999>, %t, %b, %i, %n, %tile; .reg .b64 %d<9999>, %out, %own, %cells, %sum, %x;"
    ".reg .f32 %f<9999>; .reg .f64 %g<9999>; .reg .pred %p<9999>, %odd, %low;\n"
    "ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %n, %ntid.x;"
    "mad.lo.u32 %i, %tid.y, %n, %t; mad.wide.u32 %own, %i, 8, %out; mov.u32 %tile, tile; mov.u64 "
    "%sum, 0;"
    "cvta.local.u64 %cells, cells; st.v2.u32 [%cells], {%t, %b}; st.v2.u32 [%cells+8], {1, 2};"
    "and.b32 %r0, %t, 1; setp.eq.u32 %odd, %r0, 1; setp.lt.u32 %low, %i, 11;\n";

char *random_kernel(uint64_t seed)
{
    generator *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    self->state = seed;
    fy_text_add(&self->text, start);
    expand(
        self,
        "mov.b32 >r, %b; mov.b32 >r, %t; cvt.s64.s32 >d, %b; cvt.s64.s32 >d, %i; ld.f32 >f, [%own];"
        "ld.f64 >g, [%own]; setp.eq.u32 >p, %b, 1; setp.lt.u32 >p, %t, 5;");
    write_block(self, 0, STATEMENTS);
    fy_text_add(&self->text, "red.add.u64 [%own+14336], %sum; }\n");
    CK_OK(self->text.status);
    char *text = self->text.data;
    free(self);
    return text;
}
