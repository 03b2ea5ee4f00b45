# Makes section 3 of the manual from the public headers:
#
#     awk -v folder=DIR -v version=1.0.0 -f man.awk include/ferry.h include/ferry/*.h
#
# ferry/TOPIC.h becomes ferry-TOPIC.3, with a link to it under each name that it documents, and
# ferry.h becomes ferry.3, the list of topics. A /** */ comment at the margin documents the lines
# that follow it, up to a blank one; the first in a file documents the file.

function escape(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\\\-", text)
    gsub(/'/, "\\\\(aq", text)
    return text ~ /^\./ ? "\\&" text : text
}

function markup(text) {
    text = escape(text)
    while (match(text, /`[^`]+`/))
        text = substr(text, 1, RSTART - 1) "\\fI" substr(text, RSTART + 1, RLENGTH - 2) "\\fP" \
            substr(text, RSTART + RLENGTH)
    gsub(/(ferry|FERRY)_[A-Za-z0-9_]+/, "\\\\fB&\\\\fP", text)
    return text
}

# The comment as paragraphs. Its indented lines are examples.
function prose(    i, line, out, paragraph, in_example) {
    for (i = 1; i <= comment_lines + 1; i++) {
        line = i <= comment_lines ? comment[i] : ""
        if (line !~ /^    / && in_example) {
            out = out ".EE\n"
            in_example = 0
        }
        if ((line == "" || line ~ /^(    |- )/) && paragraph != "") {
            out = out ".PP\n" markup(paragraph) "\n"
            paragraph = ""
        }
        if (line ~ /^    /) {
            out = out (in_example++ ? "" : ".PP\n.EX\n") escape(line) "\n"
        } else if (line != "") {
            sub(/^ +/, "", line)
            paragraph = paragraph (paragraph == "" ? "" : " ") line
        }
    }
    return out
}

# A prototype on as few lines of a terminal as it takes.
function wrap(text,    count, part, i, line, out) {
    count = split(text, part, ", ")
    line = part[1]
    for (i = 2; i <= count; i++) {
        if (length(line part[i]) > 68) {
            out = out escape(line) ",\n"
            line = "        " part[i]
        } else {
            line = line ", " part[i]
        }
    }
    return out escape(line) "\n"
}

function add_name(name) {
    names = names (names == "" ? "" : ", ") name
    if (!(name in linked)) {
        linked[name]
        print ".so man3/" page ".3" > (folder "/" name ".3")
        close(folder "/" name ".3")
    }
}

function add_symbol(text) {
    gsub(/FERRY_(API|CHECKED) /, "", text)
    gsub(/  +/, " ", text)
    gsub(/\( /, "(", text)
    sub(/\* ferry_/, "*ferry_", text)
    code = code wrap(text)
    sub(/[(;[].*/, "", text)
    sub(/.*[ *]/, "", text)
    add_name(text)
}

# A macro's body is left out, unless it is one word. A name that ends with _ is not for users.
function add_macro(text,    name) {
    match(text, /^#define [A-Za-z0-9_]+/)
    name = substr(text, 9, RLENGTH - 8)
    if (name ~ /_$/)
        return
    if (text !~ /^#define [A-Z0-9_]+ [A-Z0-9_]+$/) {
        match(text, /^#define [A-Za-z0-9_]+(\([^)]*\))?/)
        text = substr(text, 1, RLENGTH)
    }
    code = code escape(text) "\n"
    add_name(name)
}

function add_type_line(text) {
    code = code escape(text) "\n"
    if (names == "" && match(text, /^typedef (struct|enum|union) ferry_[a-z0-9_]+|\(\*ferry_[a-z0-9_]+/)) {
        text = substr(text, RSTART, RLENGTH)
        sub(/.*[ *]/, "", text)
        names = text
    }
}

function end_entry(    title) {
    if (code != "") {
        title = names == "" || length(names) > 60 ? "Constants" : names
        body = body ".SS " title "\n.EX\n" code ".EE\n" prose()
    }
    code = names = ""
    state = "between"
}

function write_page(name, summary, header, text,    file) {
    file = folder "/" name ".3"
    printf ".TH %s 3 \"\" \"ferry %s\" \"ferry Manual\"\n.nr HY 0\n.nh\n.ad l\n", toupper(name), version > file
    printf ".SH NAME\n%s \\- %s\n", escape(name), escape(summary) > file
    printf ".SH SYNOPSIS\n.B #include <%s>\n.PP\n", header > file
    printf "Build with the flags of \\fBpkg\\-config \\-\\-cflags \\-\\-libs ferry\\fP.\n" > file
    sub(/^\.PP\n/, "", text)
    printf ".SH DESCRIPTION\n%s", text > file
    close(file)
}

function end_file() {
    end_entry()
    if (page == "ferry") {
        overview = body
    } else if (page != "") {
        write_page(page, summary, header, body ".SH SEE ALSO\n.BR ferry (3)\n")
        topics = topics ".TP\n.BR " escape(page) " (3)\n" markup(summary) "\n"
    }
}

function describe_file(    i) {
    body = prose()
    for (i = 1; i <= comment_lines && comment[i] != ""; i++)
        summary = summary (i > 1 ? " " : "") comment[i]
    sub(/\.( .*)?$/, "", summary)
    state = "between"
}

FNR == 1 {
    end_file()
    header = FILENAME
    sub(/.*include\//, "", header)
    page = header
    sub(/\.h$/, "", page)
    gsub(/[\/_]/, "-", page)
    body = summary = ""
}

/^\/\*\*/ {
    end_entry()
    state = "comment"
    comment_lines = 0
}

state == "comment" {
    line = $0
    ended = sub(/ ?\*\/$/, "", line)
    sub(/^(\/\*\*| \*) ?/, "", line)
    comment[comment_lines + 1] = line
    comment_lines += line != "" || comment_lines > 0
    if (ended && summary == "")
        describe_file()
    else if (ended)
        state = "code"
    next
}

state == "code" && /^FERRY_API/ { state = "symbol"; symbol = "" }
state == "symbol" {
    symbol = symbol (symbol == "" ? "" : " ") $0
    if (/;$/) {
        add_symbol(symbol)
        state = "code"
    }
    next
}

state == "code" && /^#define/ { add_macro($0); state = "macro" }
state == "macro" { state = /\\$/ ? "macro" : "code"; next }

state == "code" && /^(typedef|enum|struct).*\{$/ { state = "type" }
state == "type" { add_type_line($0); state = /^}/ ? "code" : "type"; next }

state == "code" && (/^$/ || /^#/) { end_entry() }
state == "code" && !/clang-format/ { add_type_line($0) }

END {
    end_file()
    write_page("ferry", "Numba's GPU host API as a C library", "ferry.h",
               overview ".SH TOPICS\n" topics ".SH SEE ALSO\n.BR ferry (1),\n.BR ferry\\-export (1)\n")
}
