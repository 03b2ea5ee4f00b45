/* ferry's benchmark: each workload beside the driver's limit and beside the peers, in one run. */
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "bench/bench.h"

static const char usage[] =
    "usage: ferry-bench [--json FILE] [--kernels KERNELS.FERRY] [--peers PEERS.PY]\n"
    "                   [--python PYTHON] [[^]WORD...]\n"
    "Runs the rows whose ids contain a WORD, or all rows, less those that contain a ^WORD.\n"
    "It fails if a result is wrong. A missed target is only reported.\n";

static char **words;
static int rows_selected;

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("\nferry-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

bool on_gpu(void)
{
    return strcmp(ferry_backend_name(), "cuda") == 0;
}

bool selected(const char *id)
{
    bool restricted = false, named = false;
    for (char **word = words; *word; word++) {
        if (**word != '^') {
            restricted = true;
            named = named || strstr(id, *word);
        } else if (strstr(id, *word + 1)) {
            return false;
        }
    }
    rows_selected += named || !restricted;
    return named || !restricted;
}

void path_beside(const char *other, const char *name, char *out)
{
    const char *slash = strrchr(other, '/');
    snprintf(out, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - other) : 0, other, name);
}

static void open_report(const char *json_path)
{
    char command[256] = "make bench";
    for (char **word = words; *word; word++) {
        size_t length = strlen(command);
        snprintf(command + length, sizeof command - length, "%s%s%s",
                 word == words ? " ROWS='" : " ", *word, word[1] ? "" : "'");
    }
    report_open(json_path, command);
}

static void run_rows(const char *kernels)
{
    report_topic("Copies");
    bench_copies();
    if (on_gpu()) {
        bench_permutations();
        bench_few_threads();
    }
    bench_host_loops();
    report_topic("Launches and small calls");
    bench_launches(kernels);
    bench_graph(kernels);
    if (on_gpu()) {
        bench_calls();
        report_topic("The memory pool");
        bench_traces();
        report_topic("Casts");
        bench_casts();
        report_topic("Ufuncs and reducers");
        bench_ufuncs(kernels);
    }
    report_topic("Reductions");
    bench_reductions();
    report_topic("Files");
    bench_files();
    peers_stop();
    if (on_gpu()) {
        report_topic("Transfers in a busy program");
        bench_programs();
        bench_footprint();
        bench_sweep();
    } else {
        report_topic("Kernels");
        bench_cpu_kernels(kernels);
        report_topic("The checker");
        bench_checker(kernels);
    }
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"json", required_argument, NULL, 'j'},
                                            {"kernels", required_argument, NULL, 'k'},
                                            {"peers", required_argument, NULL, 'p'},
                                            {"python", required_argument, NULL, 'y'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"check-trial", required_argument, NULL, 't'},
                                            {NULL, 0, NULL, 0}};
    const char *json_path = NULL, *peers = NULL, *python = "python3";
    const char *kernels = "bench/kernels.ferry";
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'j') {
            json_path = optarg;
        } else if (option == 'k') {
            kernels = optarg;
        } else if (option == 'p') {
            peers = optarg;
        } else if (option == 'y') {
            python = optarg;
        } else if (option == 't') {
            run_check_trial(kernels, optarg);
            return EXIT_SUCCESS;
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? EXIT_SUCCESS : 2;
        }
    }
    words = argv + optind;

    if (!ferry_is_available())
        die("%s", ferry_backend_reason());
    open_report(json_path);
    if (on_gpu())
        driver_open();
    if (peers)
        peers_start(python, peers);

    run_rows(kernels);
    release_buffers();
    report_close();
    if (rows_selected == 0)
        die("no row of the %s back end has such an id", ferry_backend_name());
    return EXIT_SUCCESS;
}
