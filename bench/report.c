/* Rows of results: their targets, and their text on the terminal and in JSON. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "bench/bench.h"

static const char *const level_names[] = {"Must", "Goal"};
static const char *const peer_names[] = {"Numba", "CuPy", "PyTorch"};

static FILE *json;
static bool rows_begun;
static int targets_set[COUNT(level_names)], targets_met[COUNT(level_names)];
static double started;
static const char *topic = "";

static void save_text(const char *name, const char *text)
{
    fprintf(json, "\"%s\": \"", name);
    for (; *text; text++)
        fprintf(json,
                *text == '"' || *text == '\\' || (unsigned char)*text < ' ' ? "\\u%04x" : "%c",
                *text);
    fputs("\", ", json);
}

void report_note(const char *name, const char *text)
{
    printf("%-10s %s\n", name, text);
    if (json)
        save_text(name, text);
}

void report_topic(const char *title)
{
    topic = title;
}

static void note_processor(void)
{
    char line[256], model[128] = "a processor", text[200];
    FILE *file = fopen("/proc/cpuinfo", "r");
    while (file && fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %127[^\n]", model) == 1)
            break;
    if (file)
        fclose(file);
    snprintf(text, sizeof text, "%s, %d threads", model, ferry_get_num_threads());
    report_note("host", text);
}

void report_open(const char *json_path, const char *command)
{
    started = microseconds();
    if (json_path && !(json = fopen(json_path, "we")))
        die("cannot write %s: %s", json_path, strerror(errno));
    if (json)
        fputc('{', json);

    FERRY_AUTO ferry_device *device = NULL;
    MUST(ferry_get_current_device(&device));
    report_note("command", command);
    report_note("ferry", ferry_version());
    report_note("backend", ferry_backend_name());
    report_note("device", ferry_device_name(device));
    note_processor();
}

void report_close(void)
{
    double seconds = (microseconds() - started) / 1e6;
    printf("\n%d of %d Musts and %d of %d Goals hold, after %.0f s\n", targets_met[MUST_HOLD],
           targets_set[MUST_HOLD], targets_met[GOAL], targets_set[GOAL], seconds);
    if (!json)
        return;
    fprintf(json, "%s], \"seconds\": %.0f}\n", rows_begun ? "" : "\"rows\": [", seconds);
    if (fclose(json) != 0)
        die("cannot write the JSON file: %s", strerror(errno));
}

row row_start(const char *id, size_t bytes, const char *title, ...)
{
    row self = {.bytes = bytes};
    snprintf(self.id, sizeof self.id, "%s", id);
    va_list arguments;
    va_start(arguments, title);
    vsnprintf(self.title, sizeof self.title, title, arguments);
    va_end(arguments);
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "%s...\033[K\r", id);
    return self;
}

void row_enter(row *self, const char *name, timing time)
{
    if (self->entry_count == ROW_ENTRIES)
        die("%s has too many entries", self->id);
    snprintf(self->entries[self->entry_count].name, sizeof self->entries->name, "%s", name);
    self->entries[self->entry_count++].time = time;
}

void row_keep_best(row *best, const row *turn)
{
    for (int i = 0; i < turn->entry_count; i++)
        if (i == best->entry_count)
            row_enter(best, turn->entries[i].name, turn->entries[i].time);
        else if (turn->entries[i].time.median < best->entries[i].time.median)
            best->entries[i].time = turn->entries[i].time;
}

void row_hold(row *self, const char *name, double mib)
{
    if (self->holding_count == ROW_ENTRIES)
        die("%s has too many holdings", self->id);
    snprintf(self->holdings[self->holding_count].name, sizeof self->holdings->name, "%s", name);
    self->holdings[self->holding_count++].mib = mib;
}

static double median_of(const row *self, const char *name)
{
    for (int i = 0; i < self->entry_count; i++)
        if (strcmp(self->entries[i].name, name) == 0)
            return self->entries[i].time.median;
    return 0;
}

double row_speedup(const row *self, const char *against)
{
    double other = median_of(self, against);
    for (size_t i = 0; i < COUNT(peer_names) && strcmp(against, "peer") == 0; i++) {
        double median = median_of(self, peer_names[i]);
        if (median > 0 && (other == 0 || median < other))
            other = median;
    }
    return other / median_of(self, "ferry");
}

static void add_target(row *self, level kind, const char *what, double value, double bound,
                       bool at_most)
{
    if (self->target_count == ROW_ENTRIES)
        die("%s has too many targets", self->id);
    int i = self->target_count++;
    snprintf(self->targets[i].what, sizeof self->targets->what, "%s", what);
    self->targets[i].level = kind;
    self->targets[i].value = value;
    self->targets[i].bound = bound;
    self->targets[i].at_most = at_most;
}

void row_at_least(row *self, level kind, const char *what, double value, double bound)
{
    add_target(self, kind, what, value, bound, false);
}

void row_at_most(row *self, level kind, const char *what, double value, double bound)
{
    add_target(self, kind, what, value, bound, true);
}

void row_compare(row *self, const char *against, double must, double goal)
{
    char what[32];
    snprintf(what, sizeof what, "x %s", against);
    double speedup = row_speedup(self, against);
    if (speedup > 0 && must > 0)
        row_at_least(self, MUST_HOLD, what, speedup, must);
    if (speedup > 0 && goal > 0)
        row_at_least(self, GOAL, what, speedup, goal);
}

static bool holds(const row *self, int i)
{
    double value = self->targets[i].value, bound = self->targets[i].bound;
    return self->targets[i].at_most ? value <= bound : value >= bound;
}

void row_save(const row *self)
{
    if (!json)
        return;
    fputs(rows_begun ? ",\n{" : "\"rows\": [\n{", json);
    rows_begun = true;
    save_text("id", self->id);
    save_text("title", self->title);
    save_text("topic", topic);
    fprintf(json, "\"bytes\": %zu, \"microseconds\": {", self->bytes);
    for (int i = 0; i < self->entry_count; i++) {
        timing time = self->entries[i].time;
        fprintf(json, "%s\"%s\": ", i ? ", " : "", self->entries[i].name);
        if (time.median > 0)
            fprintf(json, "{\"median\": %.5g, \"low\": %.5g, \"high\": %.5g}", time.median,
                    time.low, time.high);
        else
            fputs("null", json);
    }
    fputs("}, \"mib\": {", json);
    for (int i = 0; i < self->holding_count; i++)
        fprintf(json, "%s\"%s\": %.5g", i ? ", " : "", self->holdings[i].name,
                self->holdings[i].mib);
    fputs("}, \"targets\": [", json);
    for (int i = 0; i < self->target_count; i++) {
        fputs(i ? ", {" : "{", json);
        save_text("level", level_names[self->targets[i].level]);
        save_text("what", self->targets[i].what);
        fprintf(json, "\"value\": %.5g, \"bound\": %.5g, \"at_most\": %s, \"holds\": %s}",
                self->targets[i].value, self->targets[i].bound,
                self->targets[i].at_most ? "true" : "false", holds(self, i) ? "true" : "false");
    }
    fputs("]}", json);
    fflush(json);
}

static void print_entry(const char *name, timing time, size_t bytes)
{
    if (time.median == 0) {
        printf("    %-10s refuses\n", name);
        return;
    }
    printf("    %-10s %12.*f us  +-%4.1f%%", name, time.median < 100 ? 3 : 0, time.median,
           50 * (time.high - time.low) / time.median);
    if (bytes)
        printf(" %9.2f GB/s", (double)bytes / time.median / 1e3);
    putchar('\n');
}

void row_finish(const row *self)
{
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    printf("\n%s: %s\n", self->id, self->title);
    for (int i = 0; i < self->entry_count; i++)
        print_entry(self->entries[i].name, self->entries[i].time, self->bytes);
    for (int i = 0; i < self->holding_count; i++)
        printf("    %-10s %12.0f MiB\n", self->holdings[i].name, self->holdings[i].mib);
    for (int i = 0; i < self->target_count; i++) {
        level kind = self->targets[i].level;
        targets_set[kind]++;
        targets_met[kind] += holds(self, i);
        printf("    %s %-6s %.3f %s (at %s %g)\n", level_names[kind],
               holds(self, i) ? "holds" : "MISSED", self->targets[i].value, self->targets[i].what,
               self->targets[i].at_most ? "most" : "least", self->targets[i].bound);
    }
    fflush(stdout);
    row_save(self);
}
