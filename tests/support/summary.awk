# Adds up the counts in the logs named as arguments, and repeats the back ends that they open with.
# A log without counts is one test. A missing log, or a failure that counted none, is one failure.

function add_log(path,    line, word, verdict, counted, passes, failures, skips) {
    while ((getline line < path) > 0) {
        split(line, word, " ")
        if (line ~ /^[0-9]+ passed, [0-9]+ failed, [0-9]+ skipped$/) {
            counted = 1
            passes = word[1]; failures = word[3]; skips = word[5]
        }
        if (verdict == "" && line ~ /^back end: / && !seen[line]++)
            print line
        verdict = word[1] # Automake ends each log with PASS, SKIP or FAIL
    }
    close(path)
    if (verdict != "PASS" && verdict != "SKIP" && !failures)
        failures = 1
    else if (!counted && verdict == "PASS")
        passes = 1
    else if (!counted)
        skips = 1
    passed += passes; failed += failures; skipped += skips
}

BEGIN {
    for (i = 1; i < ARGC; i++)
        add_log(ARGV[i])
    printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
    exit failed > 0
}
