#include "fixture.h"

static const errand_executor_options *pool_of(struct fixture *f, const char *handler) {
    return &settings_handler(f->settings, handler)->executor->options;
}

static void the_defaults_are_sqlite_and_a_bounded_pool(void **state) {
    struct fixture *f = *state;
    assert_ok(build(f));
    assert_int_equal(f->settings->mode, MODE_SQLITE);
    assert_string_equal(f->settings->db, "errand.db");
    assert_int_equal(f->settings->durability, DURABILITY_POWER);
    const struct handler_settings *handler = settings_add_handler(f->settings, "mail");
    assert_string_equal(handler->queue, "mail");
    assert_int_equal(handler->max_attempts, 25);
    assert_int_equal(handler->executor->options.max_pool_size, 8);
    assert_int_equal(handler->executor->options.queue_capacity, 10000);
    assert_false(handler->executor->rejection_is_set);
}

static void attempts_and_timeouts_depend_on_the_mode_and_the_kind(void **state) {
    struct fixture *f = *state;
    assert_ok(load(f, "handlers: {url: {url: 'http://x'}, command: {command: [cat]},\n"
                      "  set: {url: 'http://x', timeout: 0, max-attempts: 7}}"));
    const char *const modes[] = {"sqlite", "kafka", "memory"};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        assert_ok(errand_config_set(f->config, "mode", modes[i]));
        assert_ok(build(f));
        assert_int_equal(settings_handler(f->settings, "url")->max_attempts, i < 2 ? 25 : 5);
        assert_int_equal(settings_handler(f->settings, "set")->max_attempts, 7);
    }
    assert_int_equal(settings_handler(f->settings, "url")->timeout_ms, 300000);
    assert_int_equal(settings_handler(f->settings, "command")->timeout_ms, 0);
    assert_int_equal(settings_handler(f->settings, "set")->timeout_ms, 0);
}

static void an_executor_is_written_borrowed_or_the_default(void **state) {
    struct fixture *f = *state;
    errand_executor *own = NULL;
    errand_executor_options options = errand_executor_cached(3);
    assert_ok(errand_executor_create(&options, &own));
    assert_ok(errand_executor_register(own, "own"));
    assert_ok(load(f, "executors: {a: {queue-bytes: 1GB}, b: {queue-bytes: Unbounded}, c: {}}\n"
                      "handlers: {a: {executor: a}, b: {executor: b}, c: {executor: c}, d: {},\n"
                      "  e: {executor: own}, f: {executor: own}}"));
    errand_executor_destroy(own);
    const struct executor_settings *of[6];
    for (size_t i = 0; i < G_N_ELEMENTS(of); i++) {
        of[i] = ((struct handler_settings *)f->settings->handlers->pdata[i])->executor;
        assert_int_equal(of[i]->is_written, i < 3);
        assert_int_equal(of[i]->is_borrowed, i > 3);
        assert_int_equal(of[i]->queue_bytes, i == 0 ? 1 << 30 : i == 1 ? INT64_MAX : 256 << 20);
    }
    assert_true(of[4] == of[5] && of[4]->options.max_pool_size == 3);
    assert_invalid(build(f), "no \"own\" under executors");
}

static void values_reach_their_fields_in_any_spelling(void **state) {
    struct fixture *f = *state;
    assert_ok(load(f, "mode: Kafka\n"
                      "kafka: {properties: {security.protocol: ssl}}\n"
                      "executors: {My_pool: {corePoolSize: 10, max_pool_size: 20,\n"
                      "  queue-capacity: unbounded, rejection: CALLER_RUNS}}\n"
                      "resources: {db: 3}\n"
                      "handlers:\n"
                      "  mail: {queue: placed, start: now, url: 'http://x', executor: My_pool,\n"
                      "    uses: db, rate: 100/s, backoff: {initial: 2h}, batch: 7}\n"));
    const struct handler_settings *mail = settings_handler(f->settings, "mail");
    assert_string_equal(errand_config_get(f->config, "mode"), "kafka");
    assert_string_equal(g_hash_table_lookup(f->settings->kafka.properties, "security.protocol"),
                        "ssl");
    assert_true(mail->kind == HANDLER_URL && mail->start == START_NOW && mail->batch == 7);
    assert_true(mail->uses->limit == 3 && mail->rate.count == 100 && mail->rate.per_ms == 1000);
    assert_int_equal(mail->backoff_max_ms, 2 * 3600 * 1000);
    assert_int_equal(pool_of(f, "mail")->core_pool_size, 10);
    assert_int_equal(pool_of(f, "mail")->max_pool_size, 20);
    assert_int_equal(pool_of(f, "mail")->queue_capacity, ERRAND_UNBOUNDED);
    assert_int_equal(pool_of(f, "mail")->rejection, ERRAND_REJECT_CALLER_RUNS);
    assert_string_equal(pool_of(f, "mail")->thread_name_prefix, "My_pool-");
}

static void one_pool_size_alone_moves_the_other(void **state) {
    struct fixture *f = *state;
    assert_ok(load(f, "executors: {a: {core-pool-size: 30}, b: {max-pool-size: 2}}\n"
                      "handlers: {a: {executor: a}, b: {executor: b}}"));
    assert_int_equal(pool_of(f, "a")->max_pool_size, 30);
    assert_int_equal(pool_of(f, "b")->core_pool_size, 2);
}

static void dotted_keys_find_names_that_hold_dots(void **state) {
    struct fixture *f = *state;
    assert_ok(load(f, "handlers: {order.placed: {url: 'http://x'}}"));
    assert_ok(errand_config_set(f->config, "handlers.order.placed.backoff.max", "5s"));
    assert_ok(errand_config_set(f->config, "handlers.order.placed.command", "echo 'a b' {}"));
    assert_ok(errand_config_set(f->config, "kafka.properties.linger.ms", "5"));
    assert_ok(build(f));
    const struct handler_settings *handler = settings_handler(f->settings, "order.placed");
    assert_int_equal(f->settings->handlers->len, 1);
    assert_int_equal(handler->backoff_max_ms, 5000);
    assert_int_equal(handler->kind, HANDLER_COMMAND);
    assert_null(handler->url);
    assert_string_equal(handler->argv[1], "a b");
    assert_string_equal(errand_config_get(f->config, "kafka.properties.linger.ms"), "5");
    assert_invalid(errand_config_set(f->config, "handlers.a.backoff.mxa", "1s"), "key is \"max\"");
    assert_invalid(errand_config_set(f->config, "handlers.a", "1"), "takes keys");
}

static void variables_are_expanded_except_in_command_lines(void **state) {
    struct fixture *f = *state;
    setenv("GIVEN", "3", 1);
    assert_ok(load(f, "kafka: {brokers: '${UNSET_A:${UNSET_B:host:9092}}'}\n"
                      "handlers: {a: {command: [echo, '${GIVEN}'], batch: '${GIVEN:9}'}}\n"
                      "schedules: {s: {every: 1s, payload: '$${GIVEN} ${UNSET_A:{\"a\": 1}}'}}"));
    assert_string_equal(f->settings->kafka.brokers, "host:9092");
    assert_int_equal(settings_handler(f->settings, "a")->batch, 3);
    assert_string_equal(settings_handler(f->settings, "a")->argv[1], "${GIVEN}");
    assert_string_equal(errand_config_get(f->config, "schedules.s.payload"), "${GIVEN} {\"a\": 1}");
}

static void paths_start_from_the_file_that_holds_them(void **state) {
    struct fixture *f = *state;
    assert_ok(load(f, "db: a.db\nhandlers: {a: {command: [./a, {}]}, b: {process: [python3, b]}}"));
    assert_ok(errand_config_set(f->config, "handlers.c.plugin", "./c.so"));
    assert_ok(build(f));
    const struct handler_settings *a = settings_handler(f->settings, "a");
    assert_made(g_strconcat(f->folder, "/a.db", NULL), f->settings->db);
    assert_made(g_strconcat(f->folder, "/a", NULL), a->argv[0]);
    assert_string_equal(a->argv[1], "{}");
    assert_string_equal(a->directory, f->folder);
    assert_string_equal(settings_handler(f->settings, "b")->argv[0], "python3");
    assert_string_equal(settings_handler(f->settings, "c")->plugin, "./c.so");
}

static void a_merge_gives_defaults_that_may_be_overridden(void **state) {
    struct fixture *f = *state;
    assert_ok(load(f, "handlers:\n"
                      "  a: &shared {url: 'http://x', batch: 2, max-attempts: 9}\n"
                      "  b: {batch: 3, <<: *shared, command: [cat]}\n"));
    const struct handler_settings *b = settings_handler(f->settings, "b");
    assert_true(b->batch == 3 && b->max_attempts == 9 && b->kind == HANDLER_COMMAND);
}

static void mistakes_are_refused_with_their_line(void **state) {
    const char *const cases[][2] = {
        {"handlers:\n  a:\n    max-atempts: 1", ":3: unknown key \"max-atempts\" in handlers.a; "
                                                "the nearest known key is \"max-attempts\""},
        {"keep: 1d\nkeep: 2d", ":2: keep: this key is already set on line 1"},
        {"executors: {a: {corePoolSize: 1,\n core-pool-size: 2}}", "already set on line 1"},
        {"handlers:\n  a: {queue: q}", ":2: handlers.a: a handler that names a queue must say"},
        {"handlers: {a: {topic: t, start: now}}", "it needs kafka mode"},
        {"mode: memory\ndurability: process", ":2: durability: it is not available in memory"},
        {"handlers: {a: {url: 'http://x', command: [a]}}", "both url and command"},
        {"handlers: {a: {command: 'a | b'}}", "needs a shell"},
        {"handlers: {a: {command: []}}", "names no program"},
        {"handlers: {a: {executor: defualt}}", "did you mean \"default\""},
        {"handlers: {a: {uses: db}}", "no \"db\" under resources"},
        {"handlers: {a: {backoff: {initial: 2s, max: 1s}}}", "1s is below backoff.initial"},
        {"handlers: {a b: {}}", "bad handler name"},
        {"handlers: [a]", "pairs are expected"},
        {"executors: {a: {core-pool-size: 5,\n max-pool-size: 2}}", ":2: executors.a.max-pool"},
        {"executors: {a: {block-timeout: 1s}}", "rejection: block"},
        {"resources: {db: 0}", "from 1 to"},
        {"schedules: {a: {queue: q}}", "needs \"cron\" or \"every\""},
        {"schedules: {a: {every: 0s}}", "longer than zero"},
        {"schedules: {a: {every: 1d, zone: Asia/Seoul}}", "use \"cron\""},
        {"schedules: {a: {every: 1s, payload: {a: 1}}}", "put quotes around"},
        {"keep: 7", "keep: \"7\" is not a duration"},
        {"keep:", "it has no value"},
        {"db: ${UNSET_A}", "UNSET_A is not set"},
        {"db: ${UNSET_A:-x}", "without the shell's"},
        {"db: \"a\\0b\"", "NUL"},
        {"keep: 1d\n---\nkeep: 2d", "second YAML document"},
        {"keep: 1d\ndb: \xff", ":2: bad YAML"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_invalid(load(*state, cases[i][0]), cases[i][1]);
}

static void oversized_documents_are_refused(void **state) {
    g_autofree char *deep = g_strnfill(500000, '[');
    assert_invalid(load(*state, deep), "nested deeper");
    g_autofree char *large = g_strnfill(2000000, '#');
    assert_invalid(load(*state, large), "over the limit of 1048576 bytes");
    assert_invalid(load(*state, "handlers: &a {<<: *a}"), "too large");

    g_autoptr(GString) bomb = g_string_new("handlers:\n  h0: &h0 {batch: 1}\n");
    for (int i = 1; i < 300; i++)
        g_string_append_printf(bomb, "  h%d: &h%d {<<: [*h%d, *h%d]}\n", i, i, i - 1, i - 1);
    assert_invalid(load(*state, bomb->str), "too large");
    for (int i = 0; i < 300; i++)
        g_string_append_printf(bomb, "  g%d: *h0\n", i);
    assert_invalid(load(*state, bomb->str), "anchors and aliases");
}

static void collect(const char *warning, void *all) {
    g_string_append_printf(all, "%.*s ", (int)strcspn(warning, ":"), warning);
}

static void check_warns_of_sizes_that_cannot_take_effect(void **state) {
    struct fixture *f = *state;
    assert_ok(load(f, "executors:\n"
                      "  stuck: {core-pool-size: 2, max-pool-size: 50, queue-capacity: unbounded}\n"
                      "  eager: {max-pool-size: 50, queue-capacity: unbounded, grow-first: true}\n"
                      "resources: {db: 10}\n"
                      "handlers:\n"
                      "  wide: {executor: eager, uses: db}\n"
                      "  capped: {executor: eager, uses: db, concurrency: 10}\n"
                      "  hopeful: {concurrency: 9}\n"));
    GString *all = g_string_new(NULL);
    assert_ok(errand_config_check(f->config, collect, all));
    assert_made(g_string_free(all, FALSE), "executors.stuck handlers.wide handlers.hopeful ");
}

static void note_schedule(const errand_configured_schedule *schedule, void *gap_ms) {
    assert_string_equal(schedule->queue, "nightly");
    assert_true(schedule->next_ms[0] > g_get_real_time() / 1000 - 60000);
    *(int64_t *)gap_ms = schedule->next_ms[2] - schedule->next_ms[0];
}

static void schedules_are_listed_with_their_next_runs(void **state) {
    struct fixture *f = *state;
    assert_ok(load(f, "schedules: {nightly: {cron: 0 3 * * *, zone: Asia/Seoul}}"));
    int64_t gap_ms = 0;
    assert_ok(errand_config_list_schedules(f->config, note_schedule, &gap_ms));
    assert_int_equal(gap_ms, 2 * 86400000);
}

static void misuse_is_no_crash(void **state) {
    struct fixture *f = *state;
    assert_ok(load(f, "handlers: {a: {}}\nschedules: {b: {every: 1s}}"));
    assert_int_equal(errand_config_list_handlers(f->config, NULL, NULL), ERRAND_INVALID);
    assert_int_equal(errand_config_list_schedules(f->config, NULL, NULL), ERRAND_INVALID);
    errand_config_clear_schedules(NULL);
    errand_config_listen(NULL, ERRAND_LEVEL_INFO, NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_defaults_are_sqlite_and_a_bounded_pool),
        TEST(attempts_and_timeouts_depend_on_the_mode_and_the_kind),
        TEST(an_executor_is_written_borrowed_or_the_default),
        TEST(values_reach_their_fields_in_any_spelling),
        TEST(one_pool_size_alone_moves_the_other),
        TEST(dotted_keys_find_names_that_hold_dots),
        TEST(variables_are_expanded_except_in_command_lines),
        TEST(paths_start_from_the_file_that_holds_them),
        TEST(a_merge_gives_defaults_that_may_be_overridden),
        TEST(mistakes_are_refused_with_their_line),
        TEST(oversized_documents_are_refused),
        TEST(check_warns_of_sizes_that_cannot_take_effect),
        TEST(schedules_are_listed_with_their_next_runs),
        TEST(misuse_is_no_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
