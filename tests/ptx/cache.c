/* The cache of compiled kernels. */
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ptx/compile/compiler.h"
#include "tests/ptx/rig.h"

static const char text[] = "int answer = 42;";

static bool gives_answer(void *library)
{
    const int *answer = library ? dlsym(library, "answer") : NULL;
    const bool is_right = answer && *answer == 42;
    if (library)
        dlclose(library);
    return is_right;
}

static bool compiles(const fy_ptx_compiler *compiler)
{
    void *library = NULL;
    return fy_ptx_compile(compiler, text, 100, &library) == FERRY_OK && gives_answer(library);
}

static bool is_cached(const fy_ptx_compiler *compiler)
{
    return gives_answer(fy_ptx_load_cached(compiler, text));
}

/* How many files match, and the first of them. */
static size_t find_files(const char *pattern, fy_ptx_path_name *first)
{
    glob_t found;
    if (glob(test_temp_path(pattern), 0, NULL, &found) != 0)
        return 0;
    const size_t count = found.gl_pathc;
    (void)snprintf(first->text, sizeof first->text, "%s", found.gl_pathv[0]);
    globfree(&found);
    return count;
}

static const fy_ptx_compiler *fill_cache(fy_ptx_path_name *entry)
{
    rig_need_compiler();
    const fy_ptx_compiler *compiler = fy_ptx_find_compiler();
    ck_assert(!is_cached(compiler));
    ck_assert(compiles(compiler));
    ck_assert(is_cached(compiler));
    ck_assert_uint_eq(find_files("ferry/kernels/*", entry), 1);
    return compiler;
}

TEST_ALONE(an_entry_is_private_and_serves_only_its_own_text_and_compiler)
{
    fy_ptx_path_name entry;
    struct stat facts;
    umask(0);
    ck_assert_int_eq(setenv("TMPDIR", test_temp_path(""), 1), 0);
    fy_ptx_compiler other = *fill_cache(&entry);
    ck_assert(stat(entry.text, &facts) == 0 && (facts.st_mode & 0777) == 0600);
    ck_assert(stat(test_temp_path("ferry"), &facts) == 0 && (facts.st_mode & 0777) == 0700);
    ck_assert_uint_eq(find_files("ferry-*", &entry), 0);
    ck_assert_ptr_null(fy_ptx_load_cached(&other, "int answer = 43;"));
    other.identity++;
    ck_assert(!is_cached(&other));
}

TEST_ALONE_LOOP(a_damaged_entry_is_built_again, 3)
{
    fy_ptx_path_name entry;
    const fy_ptx_compiler *compiler = fill_cache(&entry);
    const int file = open(entry.text, O_WRONLY);
    ck_assert(_i == 2 ? pwrite(file, "damage", 6, 2000) == 6 : ftruncate(file, _i * 2000L) == 0);
    close(file);
    ck_assert(!is_cached(compiler));
    ck_assert(compiles(compiler));
    ck_assert(is_cached(compiler));
}

TEST_ALONE_LOOP(what_another_user_could_have_written_is_not_loaded, 5)
{
    fy_ptx_path_name entry;
    if (_i == 4 && geteuid() != 0)
        test_skip("only root can give a file away");
    const fy_ptx_compiler *compiler = fill_cache(&entry);
    const char *const opened[] = {entry.text, test_temp_path("ferry/kernels"),
                                  test_temp_path("ferry")};
    if (_i < 3)
        ck_assert_int_eq(chmod(opened[_i], _i == 1 ? 0770 : 0707), 0);
    else if (_i == 3)
        ck_assert(rename(entry.text, test_temp_path("moved")) == 0 &&
                  symlink(test_temp_path("moved"), entry.text) == 0);
    else
        ck_assert_int_eq(chown(entry.text, 1, 1), 0);
    ck_assert(!is_cached(compiler));
    ck_assert(compiles(compiler));
}

TEST_ALONE_LOOP(a_home_that_is_missing_or_unusable_only_costs_time, 3)
{
    const char *const homes[] = {"", test_temp_path("missing"), rig_write_script("file", "")};
    ck_assert_int_eq(unsetenv("XDG_CACHE_HOME") | setenv("HOME", homes[_i], 1), 0);
    rig_need_compiler();
    ck_assert(compiles(fy_ptx_find_compiler()));
    ck_assert(!is_cached(fy_ptx_find_compiler()));
    ck_assert_int_ne(access(test_temp_path("missing"), F_OK), 0);
}

TEST_ALONE(the_cache_is_made_in_a_home_whose_name_has_anything_in_it)
{
    const char *home = test_temp_path("a b'\"$(c)\xc3\xa9");
    fy_ptx_path_name entry;
    ck_assert_int_eq(mkdir(home, 0755) | setenv("XDG_CACHE_HOME", "relative", 1) |
                         setenv("HOME", home, 1) | setenv("TMPDIR", home, 1),
                     0);
    rig_need_compiler();
    ck_assert(compiles(fy_ptx_find_compiler()));
    ck_assert_uint_eq(find_files("a*/.cache/ferry/kernels/*.so", &entry), 1);
}

TEST_ALONE(processes_may_fill_the_cache_at_once)
{
    rig_need_compiler();
    fy_ptx_path_name entry;
    pid_t children[4];
    for (size_t i = 0; i < FY_COUNT(children); i++)
        if ((children[i] = fork()) == 0)
            _exit(!(compiles(fy_ptx_find_compiler()) && is_cached(fy_ptx_find_compiler())));
    for (size_t i = 0; i < FY_COUNT(children); i++) {
        int status = -1;
        ck_assert(waitpid(children[i], &status, 0) == children[i] && status == 0);
    }
    ck_assert_uint_eq(find_files("ferry/kernels/*", &entry), 1);
}

TEST(the_entries_that_have_gone_unused_for_longest_make_room)
{
    static const char bytes[1000];
    const char *library = test_temp_path("library");
    const char *folder = test_temp_path("cache");
    fy_ptx_path_name path;
    ck_assert(fy_ptx_write_file(library, bytes, sizeof bytes));
    for (time_t key = 1; key <= 3; key++) {
        fy_ptx_cache_add(folder, (fy_ptx_hash)key, library, 3500);
        ck_assert(fy_ptx_cache_find(folder, (fy_ptx_hash)key, &path));
        ck_assert_int_eq(utimensat(AT_FDCWD, path.text, (struct timespec[]){{key, 0}, {key, 0}}, 0),
                         0);
    }
    ck_assert(fy_ptx_write_file(test_temp_path("cache/notes"), bytes, sizeof bytes));
    ck_assert(fy_ptx_cache_find(folder, 1, &path));
    fy_ptx_cache_add(folder, 4, library, 3500);
    for (fy_ptx_hash key = 1; key <= 4; key++)
        ck_assert_int_eq(fy_ptx_cache_find(folder, key, &path), key != 2);
    ck_assert_uint_eq(find_files("cache/notes", &path), 1);
}
