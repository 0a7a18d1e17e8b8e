/* What is nearly right is accepted, or gets a message that names the cause. */
#include "fixture.h"

static void other_spellings_are_accepted(void **state) {
    struct fixture *f = *state;
    setenv("GIVEN", "b:9092", 1);
    assert_ok(load(f, "kafka: {brokers: [a:9092, '${GIVEN}']}\ndb: ~/a.db\nshare-db: 1"));
    assert_string_equal(f->settings->kafka.brokers, "a:9092,b:9092");
    assert_made(g_build_filename(g_get_home_dir(), "a.db", NULL), f->settings->db);
    assert_true(f->settings->share_db);

    assert_ok(errand_config_set_variable(f->config, "ERRAND_MODE", "kafka\r"));
    assert_ok(errand_config_load_environment(f->config));
    assert_string_equal(errand_config_get(f->config, "mode"), "kafka");
}

static void a_file_is_told_its_real_mistake(void **state) {
    const char *const cases[][2] = {
        {"schedules:\n  a:\n    cron: */5 * * * *", "quotes around a value that starts with *"},
        {"schedules:\n  a:\n    cron: * * * * *", "quotes around a value that starts with *"},
        {"schedules:\n  a: {cron: @daily}", "quotes around a value that starts with *, @"},
        {"schedules: {a: {cron: 0,30 * * * *}}", "quotes around a value that has a comma"},
        {"kafka: {brokers: a:9092,b:9092}", "quotes around a value that has a comma"},
        {"handlers: {a: {url: ${URL}}}", "quotes around a value that has a ${VARIABLE}"},
        {"handlers:\n\ta: {}", "indent with spaces"},
        {"handlers:\n  a:\n    command: echo a: b", "has \": \" in it"},
        {"handlers:\n  a:\n  url: http://x", "handlers.url: \"key: value\" pairs are expected here "
                                             "(this is read as a name; indent it under one)"},
        {"http:\n  token: !env TOKEN", "a variable is written as ${NAME}"},
        {"keep:\u00a01d\nmode: sqlite", "no-break space"},
        {"http:\n  token: NULL", "it has no value"},
        {"brokers: a:9092", "it belongs at kafka.brokers"},
        {"max-attempts: 3", "it belongs at handlers.NAME.max-attempts"},
        {"handlers: {a: {max-pool-size: 3}}", "it belongs at executors.NAME.max-pool-size"},
        {"handlers: {a: {retries: 3}}", "the keys here are queue, "},
        {"kafka: {brokers: 'a:1;b:1'}", "host:port,host:port"},
        {"db: ':memory:'", "mode: memory"},
        {"db: sqlite:///a.db", "not a URL"},
        {"keep: 30", "it has no unit"},
        {"executors: {a: {queue-bytes: 256}}", "with its unit"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_invalid(load(*state, cases[i][0]), cases[i][1]);
}

static void a_dotted_key_blames_the_word_that_is_wrong(void **state) {
    struct fixture *f = *state;
    const char *const cases[][3] = {
        {"handlers.x.hedaers.A", "b", "\"hedaers\" in handlers.x; the nearest known key is \"head"},
        {"handlers.x.y.header.A", "b", "\"header\" in handlers.x.y; the nearest"},
        {"handlers.x.bakoff.max", "1s", "\"bakoff\" in handlers.x; the nearest"},
        {"handlers.x.timeout.ms", "1", "handlers.x.timeout, which is a single value"},
        {"handlers.order.placed.timout", "1s", "\"timout\" in handlers.order.placed; the nearest"},
        {"handlers.order.rates.timout", "1s", "\"timout\" in handlers.order.rates; the nearest"},
        {"handler.x.timeout", "1s", "the nearest known key is \"handlers\""},
        {"handlers.x.command", "[echo, a]", "without the [ and ]"},
        {"kafka.brokers", "[a:1, b:1]", "host:port,host:port"},
        {"db", "a.db\r", "line break"},
    };
    f->config = errand_config_create();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_invalid(errand_config_set(f->config, cases[i][0], cases[i][1]), cases[i][2]);
}

static void collect(const char *warning, void *all) {
    g_string_append(all, warning);
}

/* `expected` is NULL if there should be no warning. */
static void assert_warned(GString *all, const char *expected) {
    if (expected ? !strstr(all->str, expected) : all->len > 0)
        fail_msg("expected \"%s\", got \"%s\"", expected ? expected : "", all->str);
    g_string_truncate(all, 0);
}

#define MAIL "handlers: {mail: {command: [cat]}"

static void what_is_allowed_but_unlikely_gets_a_warning(void **state) {
    struct fixture *f = *state;
    const char *const cases[][2] = {
        {MAIL "}\nschedules: {s: {every: 1s, queue: mial}}", "\"mial\" (did you mean \"mail\"?)"},
        {MAIL "}\nschedules: {nightly: {every: 1s}}", "has the queue \"nightly\", so its jobs"},
        {"handlers: {a: {queue: q, start: now}}\nschedules: {a: {every: 1s}}", "mean \"q\"?"},
        {MAIL ", other: {}}\nschedules: {other: {every: 1s}}", NULL},
        {"schedules: {other: {every: 1s}}", NULL},
        {MAIL ", mial: {timeout: 5s}}", "handlers.mial: it has no command"},
        {MAIL "}\nhandlers.mail.hedaers.timeout: 5s", "handlers.mail.hedaers: it has no command"},
        {MAIL "}\nexecutors: {mail: {}}", "handlers.mail needs \"executor: mail\""},
        {"executors: {defualt: {}}", "did you mean \"default\""},
        {"executors: {tasks: {}}", NULL},
        {MAIL "}\nresources: {db: 3}", "it limits nothing"},
        {"http: {token: $GIVEN}", "http.token: $GIVEN stays as it is; for the variable, write ${"},
        {"http: {token: pa$$word}", NULL},
        {"handlers: {a: {command: [cat, '${GIVEN}']}}", "is not expanded in a command line"},
        {"handlers: {a: {command: [sh, -c, 'cat ${GIVEN}']}}", NULL},
    };
    setenv("GIVEN", "3", 1);
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_ok(load(f, cases[i][0]));
        assert_ok(errand_config_check(f->config, collect, all));
        assert_warned(all, cases[i][1]);
    }
}

static void collect_event(const errand_event *event, void *all) {
    collect(event->message, all);
}

static void a_variable_that_is_nearly_errands_gets_a_warning(void **state) {
    struct fixture *f = *state;
    const char *const cases[][2] = {
        {"ERRAND_MOD", "ERRAND_MOD is not read (did you mean ERRAND_MODE?)"},
        {"ERAND_MODE", "ERRAND_MODE?"},
        {"errand_mode", "ERRAND_MODE?"},
        {"ERRAND_KAFKA_BROKERS", "ERRAND_BROKERS?"},
        {"ERRAND_DATABASE", "ERRAND_DB?"},
        {"ERRAND_CONFIG_FILE", "ERRAND_CONFIG?"},
        {"ERRAND_LOGLEVEL", "ERRAND_LOG_LEVEL?"},
        {"ERRAND_HANDLERS_MAIL_TIMEOUT", "use --set"},
        {"ERRAND_MAX_ATTEMPTS", "use --set"},
        {"ERRAND_KEY", NULL},
        {"ERRAND_QUEUE", NULL},
        {"ERRAND_TEST_BROKERS", NULL},
        {"ERRAND_HOME", NULL},
        {"ERRAND_SERVICE_HOST", NULL},
        {"ERRAND_BROKER", NULL}, /* the config reads it */
    };
    g_autoptr(GString) all = g_string_new(NULL);
    assert_ok(load(f, "kafka: {brokers: '${ERRAND_BROKER:a}'}"));
    errand_config_listen(f->config, ERRAND_LEVEL_INFO, collect_event, all);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        setenv(cases[i][0], "x", 1);
        assert_ok(errand_config_load_environment(f->config));
        unsetenv(cases[i][0]);
        assert_warned(all, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(other_spellings_are_accepted),
        TEST(a_file_is_told_its_real_mistake),
        TEST(a_dotted_key_blames_the_word_that_is_wrong),
        TEST(what_is_allowed_but_unlikely_gets_a_warning),
        TEST(a_variable_that_is_nearly_errands_gets_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
