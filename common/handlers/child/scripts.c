/* Finds a {} in an argument that is itself a program, such as the script of `sh -c`. */
#include "handlers/child/arguments.h"

#include <glib.h>
#include <string.h>

#define USE_INPUT "read it from standard input"

static const struct interpreter {
    const char *names;   /* each between spaces, without its version */
    const char *letters; /* of the options that bring a script; NULL if operands do */
    const char *valued;  /* letters of other options that have a value in the next word */
    const char *advice;  /* how the script can get the payload instead */
    enum {
        FILE_ENDS_OPTIONS, /* it passes on whatever follows its script or the name of a file */
        LOCKS_A_FILE,      /* the same, but one operand comes before its options */
        MIXES_OPTIONS,     /* with operands */
        RUNS_THE_REST,     /* every operand but the first is part of the script */
    } style;
} interpreters[] = {
    {" sh bash dash ash zsh ksh mksh ", "c", "oO",
     "write \"$1\" there, and end the command with: sh {}", FILE_ENDS_OPTIONS},
    {" fish csh tcsh ", "c", "", "write $argv[1] there, and end the command with {}",
     FILE_ENDS_OPTIONS},
    {" su runuser psql ", "c", "", USE_INPUT, MIXES_OPTIONS},
    {" flock ", "c", "wE", "give it the command without -c", LOCKS_A_FILE},
    {" env ", "S", "uC", "give it the command without -S", FILE_ENDS_OPTIONS},
    {" python pypy ", "c", "WX", "read sys.argv[1] there, and end the command with {}",
     FILE_ENDS_OPTIONS},
    {" perl ruby lua Rscript ", "eE", "Ir",
     "read its first argument there, and end the command with {}", FILE_ENDS_OPTIONS},
    {" node nodejs bun ", "ep", "r", "read process.argv[1] there, and end the command with {}",
     FILE_ENDS_OPTIONS},
    {" php ", "r", "d", "read $argv[1] there, and end the command with {}", FILE_ENDS_OPTIONS},
    {" pwsh ", "cC", "", USE_INPUT, FILE_ENDS_OPTIONS},
    {" mysql mariadb ", "e", "", USE_INPUT, MIXES_OPTIONS},
    {" awk gawk mawk ", NULL, "Fv", USE_INPUT, FILE_ENDS_OPTIONS},
    {" sed ", NULL, "", USE_INPUT, FILE_ENDS_OPTIONS},
    {" ssh sqlite ", NULL, "FJilop", USE_INPUT, RUNS_THE_REST},
};

static bool matches(const char *word, const char *pattern) {
    return g_regex_match_simple(pattern, word, G_REGEX_RAW, 0);
}

static const char *name_of(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static const struct interpreter *interpreter_named(const char *word) {
    const char *name = name_of(word);
    size_t size = strlen(name);
    while (size > 0 && strchr("0123456789.", name[size - 1]))
        size--;
    g_autofree char *entry = g_strdup_printf(" %.*s ", (int)size, name);
    for (size_t i = 0; i < G_N_ELEMENTS(interpreters) && !strchr(name, ' '); i++)
        if (strstr(interpreters[i].names, entry))
            return &interpreters[i];
    return NULL;
}

/* -c, -ec, or a long option such as --command or --eval. */
static bool brings_script(const struct interpreter *interpreter, const char *word) {
    if (g_str_has_prefix(word, "--"))
        return matches(word, "^--(command|eval|execute|print)(=|$)");
    size_t options = word[0] == '-' ? strspn(word + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS) : 0;
    return interpreter->letters && strcspn(word + 1, interpreter->letters) < options;
}

static bool has_value(const struct interpreter *interpreter, const char *option) {
    return option[1] == '-'
               ? matches(option, "^--(require|import|input-type|rcfile|init-file)$")
               : option[1] && strchr(interpreter->valued, option[strlen(option) - 1]) &&
                     (!option[2] || strchr("oO", option[strlen(option) - 1]));
}

/* Whether the option says that no later word is a script. */
static bool ends_scripts(const struct interpreter *interpreter, const char *option,
                         bool is_expected, bool had_script) {
    if (interpreter->letters)
        return !is_expected && strcmp(option, "--") == 0;
    return is_expected && !had_script && matches(option, "^(-f|--file|-e.|--expression=)");
}

/* There may be several scripts, as in: perl -e ONE -e TWO. */
static bool has_payload_in_script(const struct interpreter *interpreter, char *const *argv) {
    bool runs_the_rest = interpreter->style == RUNS_THE_REST;
    bool is_expected = !interpreter->letters && !runs_the_rest, had_script = false;
    int operands_left = interpreter->style == FILE_ENDS_OPTIONS ? 0
                        : interpreter->style == LOCKS_A_FILE    ? 1
                                                                : INT_MAX;
    for (; *argv; argv++) {
        const char *word = *argv;
        bool is_option = word[0] == '-' || word[0] == '+';
        if (is_expected && (!is_option || runs_the_rest)) {
            if (argument_takes_payload(word))
                return true;
            is_expected = runs_the_rest;
            had_script = true;
        } else if (!is_option) {
            if (operands_left-- == 0)
                return false;
            is_expected = runs_the_rest;
        } else if (ends_scripts(interpreter, word, is_expected, had_script)) {
            return false;
        } else {
            bool brings = interpreter->letters && brings_script(interpreter, word);
            if (brings && argument_takes_payload(word))
                return true; /* it is joined to its option */
            is_expected |= brings;
            argv += has_value(interpreter, word) && argv[1];
        }
    }
    return false;
}

/* Programs that run the command which follows their own arguments. */
static bool is_wrapper(const char *word) {
    return matches(
        name_of(word),
        "^(env|sudo|doas|timeout|nice|ionice|nohup|setsid|stdbuf|xargs|flock|chroot|time)$");
}

/* The first word that is neither a wrapper, nor one of its options, numbers or variables. */
static const char *program_of(char *const *argv) {
    while (argv[1] && is_wrapper(*argv) && !matches(name_of(*argv), "^(flock|chroot)$"))
        for (argv++; argv[1] && matches(*argv, "^([-0-9]|\\w+=)"); argv++)
            continue;
    return *argv;
}

static errand_status check_word(char *const *argv, bool is_run) {
    if (matches(*argv, "(?<!{){(\\.|/|//|/\\.)}"))
        return errand_fail(ERRAND_INVALID,
                           "only {} is replaced, not GNU parallel's {.} or {/}; cut the name in a "
                           "script: sh -c '... \"${1%%.*}\"' sh {}");
    const struct interpreter *interpreter = interpreter_named(*argv);
    /* Elsewhere a name such as awk or ssh is more likely just a word, as in: grep awk {}. */
    if (!interpreter || (!interpreter->letters && !is_run))
        return ERRAND_OK;
    if (has_payload_in_script(interpreter, argv + 1))
        return errand_fail(
            ERRAND_INVALID,
            "{} in the script of %s would run a payload as code; %s. For a plain {}, write {{}}",
            *argv, interpreter->advice);
    if (interpreter == interpreter_named("sh") && g_strv_length((char **)argv) == 4 &&
        brings_script(interpreter, argv[1]) && matches(argv[2], "\\$\\{?[1@]") &&
        argument_takes_payload(argv[3]))
        return errand_fail(ERRAND_INVALID,
                           "the word after the script of %s is its $0, so $1 would be empty; end "
                           "the command with: sh {}",
                           *argv);
    return ERRAND_OK;
}

/* An interpreter may stand anywhere, since env, sudo, timeout and the like pass a command on. */
errand_status arguments_check_scripts(char *const *argv) {
    if (argument_takes_payload(program_of(argv)))
        return errand_fail(ERRAND_INVALID,
                           "{} cannot name the program, or a payload would choose what runs");
    errand_status status = ERRAND_OK;
    for (char *const *word = argv; !status && *word; word++)
        status = check_word(word, word == argv || is_wrapper(*argv));
    return status;
}
