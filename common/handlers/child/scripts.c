/* Finds a {} in an argument that is itself a program, such as the script of `sh -c`. */
#include "handlers/child/arguments.h"

#include <glib.h>
#include <string.h>

static const struct interpreter {
    const char *names;   /* each between spaces, without its version */
    const char *letters; /* of the options that bring a script; NULL if its first operand is one */
    const char *valued;  /* letters of other options that have a value in the next word */
    const char *advice;  /* how the script can get the payload instead */
    bool mixes_options;  /* with operands; the others pass on whatever follows the name of a file */
} interpreters[] = {
    {" sh bash dash ash zsh ksh mksh ", "c", "oO",
     "write \"$1\" there, and end the command with: sh {}", false},
    {" fish csh tcsh ", "c", "", "write $argv[1] there, and end the command with {}", false},
    {" su runuser ", "c", "", "read it from standard input", true},
    {" python pypy ", "c", "WX", "read sys.argv[1] there, and end the command with {}", false},
    {" perl ruby lua ", "eE", "", "read its first argument there, and end the command with {}",
     false},
    {" node nodejs bun ", "ep", "r", "read process.argv[1] there, and end the command with {}",
     false},
    {" php ", "r", "d", "read $argv[1] there, and end the command with {}", false},
    {" psql ", "c", "", "read it from standard input", true},
    {" mysql mariadb ", "e", "", "read it from standard input", true},
    {" awk gawk mawk ", NULL, "Fv", "read it from standard input", false},
};

static const struct interpreter *interpreter_named(const char *word) {
    const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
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
        return g_regex_match_simple("^--(command|eval|execute|print)(=|$)", word, 0, 0);
    size_t options = word[0] == '-' ? strspn(word + 1, G_CSET_a_2_z G_CSET_A_2_Z) : 0;
    return options > 0 && strcspn(word + 1, interpreter->letters) < options;
}

/* The word that is the script, or NULL if the interpreter is given a file. */
static const char *find_script(const struct interpreter *interpreter, char *const *argv) {
    bool is_expected = !interpreter->letters;
    for (; *argv; argv++) {
        const char *word = *argv;
        if (interpreter->letters ? !is_expected && strcmp(word, "--") == 0
                                 : g_str_has_prefix(word, "-f"))
            return NULL;
        if (word[0] != '-' && word[0] != '+') {
            if (is_expected || !interpreter->mixes_options)
                return is_expected ? word : NULL;
            continue;
        }
        if (interpreter->letters && brings_script(interpreter, word)) {
            if (argument_takes_payload(word))
                return word; /* it is joined to its option */
            is_expected = true;
        }
        if (word[1] != '-' && strchr(interpreter->valued, word[strlen(word) - 1]) && argv[1])
            argv++;
    }
    return NULL;
}

/* An interpreter may stand anywhere, since env, sudo, timeout and the like pass a command on. */
errand_status arguments_check_scripts(char *const *argv) {
    if (argument_takes_payload(argv[0]))
        return errand_fail(ERRAND_INVALID,
                           "{} cannot name the program, or a payload would choose what runs");
    for (; *argv; argv++) {
        const struct interpreter *interpreter = interpreter_named(*argv);
        const char *script = interpreter ? find_script(interpreter, argv + 1) : NULL;
        if (script && argument_takes_payload(script))
            return errand_fail(ERRAND_INVALID,
                               "{} in the script of %s would run a payload as code; %s. For a "
                               "plain {}, write {{}}",
                               *argv, interpreter->advice);
    }
    return ERRAND_OK;
}
