/* A url's headers and signing secret, and what becomes of secrets. */
#include "fixture.h"

#define URL "handlers: {a: {url: 'http://x', "
#define KEY "twenty-five bytes of key."
#define SECRET "whsec_dHdlbnR5LWZpdmUgYnl0ZXMgb2Yga2V5Lg"

static void headers_keep_their_spelling_and_later_sources_replace_them(void **state) {
    struct fixture *f = *state;
    setenv("GIVEN", "3\n", 1); /* as it comes from a file that holds a secret */
    assert_ok(load(f, URL "headers: {X_API-key: 'Bearer ${GIVEN}', Host: h, content-type: a/b}}}"));
    assert_ok(errand_config_set(f->config, "handlers.a.headers.Content-Type", "c/d"));
    assert_ok(errand_config_set(f->config, "handlers.a.headers.x.Timeout", "5"));
    assert_ok(errand_config_set(f->config, "handlers.mail.headers.timeout", "5s"));
    assert_ok(build(f));
    assert_int_equal(settings_handler(f->settings, "mail.headers")->timeout_ms, 5000);
    assert_made(g_strjoinv("|", settings_handler(f->settings, "a")->headers),
                "X_API-key: Bearer 3|Host: h|Content-Type: c/d|x.Timeout: 5");
    assert_null(errand_config_get(f->config, "handlers.a.headers.Host"));
}

static void the_signing_secret_is_decoded_with_or_without_padding(void **state) {
    struct fixture *f = *state;
    const char *const cases[] = {URL "signing-secret: " SECRET "}}",
                                 URL "signing-secret: " SECRET "==}}"};
    g_autoptr(GBytes) key = g_bytes_new_static(KEY, strlen(KEY));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_ok(load(f, cases[i]));
        assert_true(g_bytes_equal(settings_handler(f->settings, "a")->signing_key, key));
    }
    assert_null(errand_config_get(f->config, "handlers.a.signing-secret"));
}

static void what_cannot_be_sent_is_refused(void **state) {
    const char *const cases[][2] = {
        {URL "headers: {A: b,\n a: c}}}", ":2: handlers.a.headers.a: this key is already set"},
        {URL "headers: {content-length: 1}}}", "errand decides the header content-length"},
        {URL "headers: {Transfer-Encoding: chunked}}}", "errand decides"},
        {URL "headers: {errand-attempt: 1}}}", "errand decides"},
        {URL "headers: {'A B': c}}}", "a header's name is"},
        {URL "headers: {A: \"b\\nC: d\"}}}", "line break"},
        {URL "headers: {A: \"b\\ec\"}}}", "control character"},
        {URL "headers: {A: '${UNSET_A:}'}}}", "it is empty"},
        {URL "headers: {Webhook-Id: b}, signing-secret: " SECRET "}}", "sets the webhook- headers"},
        {URL "signing-secret: " SECRET "=}}", "and then base64"},
        {URL "signing-secret: whsec_c2hvcnQ=}}", "has 5 bytes, and must have 24 to 64"},
        {"handlers: {a: {command: [a], signing-secret: " SECRET "}}", "it needs a url"},
        {"handlers: {a: {command: [a], headers: {A: b}}}", "headers.A: it needs a url"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_invalid(load(*state, cases[i][0]), cases[i][1]);
    assert_ok(load(*state, URL "headers: {Webhook-Id: b, User-Agent: c}}}"));
}

static void a_variable_that_only_secrets_read_is_hidden_from_commands(void **state) {
    struct fixture *f = *state;
    assert_ok(load(f, "db: ${SHARED:a}\n" URL "headers: {A: '${TOKEN:a} ${SHARED:a} ${HOME:a}'}},\n"
                      "  b: {command: [./b]}, c: {process: [sh, -c, 'exec ./c $TOKEN']}}"));
    assert_made(g_strjoinv(" ", settings_handler(f->settings, "b")->hidden_variables), "TOKEN");
    assert_null(settings_handler(f->settings, "c")->hidden_variables[0]);
}

static void messages_never_quote_a_secret(void **state) {
    const char *const cases[] = {
        "handlers: {a: {url: 'ftp://me:hunter2@x'}}",
        "http: {token:hunter2}",
        "http: {token: [hunter2]}",
        "http: hunter2",
        "kafka: {properties: {sasl.password: a,hunter2}}",
        "http: {token: '${hunter2'}",
        "kafka: {properties: {sasl.password=hunter2}}",
        "kafka: {properties: {sasl.password: \"hunter2}}",
        URL "headers: {Authorization:hunter2}}}",
        URL "headers: {Authorization=hunter2}}}",
        URL "headers: {Bearer hunter2}}}",
        URL "headers: {Accept: a,hunter2}}}",
        URL "headers: 'Authorization: hunter2'}}",
        URL "headers: ['Authorization: hunter2']}}",
        URL "headers: {A: \"hunter2\\r\\nB: c\"}}}",
        URL "headers: {A: hunter2, a: hunter2}}}",
        URL "headers: {Errand-Key: hunter2}}}",
        URL "headers: {A: !hunter2 x}}}",
        URL "headers: {A: *hunter2}}}",
        URL "hedaers: {A: hunter2}}}",
        URL "signing-secret: hunter2}}",
        URL "signing-secret: whsec_hunter22}}",
        "handlers: {a: {headers: {A: hunter2}}}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_invalid(load(*state, cases[i]), ":1: ");
        assert_null(strstr(errand_last_error(), "hunter2"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(headers_keep_their_spelling_and_later_sources_replace_them),
        TEST(the_signing_secret_is_decoded_with_or_without_padding),
        TEST(what_cannot_be_sent_is_refused),
        TEST(a_variable_that_only_secrets_read_is_hidden_from_commands),
        TEST(messages_never_quote_a_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
