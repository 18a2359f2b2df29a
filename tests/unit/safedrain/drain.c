/* drain_nodes as a function: called many times in one process, against a server of a few lines. */
#include "cmd/safedrain/safedrain.h"
#include "tests/unit/safedrain/fixtures.h"

#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

/* NOLINTNEXTLINE: AddressSanitizer provides it, and GCC has no header for it. */
size_t __sanitizer_get_current_allocated_bytes(void);

#define LIST(items) "{\"metadata\": {\"resourceVersion\": \"1\"}, \"items\": [" items "]}"
#define CORDONED_NODE "{\"metadata\": {\"name\": \"a\"}, \"spec\": {\"unschedulable\": true}}"
#define FINISHED_POD                                                                               \
    "{\"metadata\": {\"name\": \"p\", \"namespace\": \"ns\", \"uid\": \"p\"}, "                    \
    "\"spec\": {\"nodeName\": \"a\"}, \"status\": {\"phase\": \"Succeeded\"}}"

/* The first route that the request line contains. The pod is gone by the time it is watched. */
static const struct {
    const char *part;
    int status;
    const char *body;
} routes[] = {
    {"/nodes/a ", 200, CORDONED_NODE},
    {"/nodes/", 404,
     "{\"kind\": \"Status\", \"reason\": \"NotFound\", \"details\": {\"name\": \"absent\"}}"},
    {"/nodes?", 200, LIST(CORDONED_NODE)},
    {"/v1/pods?", 200, LIST(FINISHED_POD)},
    {"/selfsubjectaccessreviews", 201, "{\"status\": {\"allowed\": true}}"},
    {"", 200, LIST("")},
};

/* It runs in a thread, and takes nothing from the heap that the test measures. */
static struct {
    int listener;
    int watches[256]; /* their sockets, which stay silent */
    size_t watch_count;
} server;

/* The watches that the client has not closed. */
static size_t count_open_watches(void)
{
    size_t count = 0;
    for (size_t i = 0; i < server.watch_count; i++) {
        struct pollfd closed = {.fd = server.watches[i], .events = POLLIN};
        if (poll(&closed, 1, 0) == 0)
            count++;
    }
    return count;
}

static void reply(int peer, int status, const char *body)
{
    char text[1024];
    snprintf(text, sizeof text,
             "HTTP/1.1 %d -\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n"
             "Connection: close\r\n\r\n%s",
             status, strlen(body), body);
    send(peer, text, strlen(text), MSG_NOSIGNAL);
    /* Closing with a request's body unread would reset the connection. */
    while (read(peer, text, sizeof text) > 0)
        continue;
    close(peer);
}

static void serve(int peer)
{
    char line[4096] = "";
    if (read(peer, line, sizeof line - 1) <= 0) {
        close(peer);
        return;
    }
    line[strcspn(line, "\r")] = '\0';
    if (text_contains(line, "watch=") && server.watch_count < COUNT_OF(server.watches)) {
        server.watches[server.watch_count++] = peer;
        return;
    }
    if (text_contains(line, "/watches ")) {
        snprintf(line, sizeof line, "{\"all\": %zu, \"open\": %zu}", server.watch_count,
                 count_open_watches());
        reply(peer, 200, line);
        return;
    }
    FOR_EACH_IN (route, routes) {
        if (text_contains(line, route->part)) {
            reply(peer, route->status, route->body);
            return;
        }
    }
}

static void *run_server(void *unused)
{
    for (;;) {
        int peer = accept(server.listener, NULL, NULL);
        if (peer < 0)
            return unused;
        serve(peer);
    }
}

/* Returns its URL. It ends with the test's process. */
static const char *start_server(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    server.listener = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(server.listener >= 0);
    cr_assert(bind(server.listener, (struct sockaddr *)&address, size) == 0);
    cr_assert(listen(server.listener, SOMAXCONN) == 0);
    cr_assert(getsockname(server.listener, (struct sockaddr *)&address, &size) == 0);
    pthread_t thread;
    cr_assert(pthread_create(&thread, NULL, run_server, NULL) == 0);
    pthread_detach(thread);
    return text_format(scratch(), "http://127.0.0.1:%d", ntohs(address.sin_port));
}

static struct run *run;
static struct client *client;

static void set_up(void)
{
    static struct connection connection = {.namespace = "ns"};
    connection.server = start_server();
    http_init("test");
    client = client_new(&connection);
    run = run_new(scratch(), "safedrain");
    run->flags.output = "json";
}

TestSuite(drain, .init = set_up, .fini = http_cleanup);

/* Returns the drain's own exit code. */
static int drain_once(const char *node)
{
    static const struct drain_config config = {.timeout = MINUTE, .replacement_timeout = MINUTE};
    const struct node_selection nodes = {.names = {.items = &node, .count = 1}};
    struct drain_result *result = drain_nodes(run, client, &config, &nodes);
    int exit_code = result->exit_code;
    if (exit_code == EXIT_HOLDS)
        cr_expect(result->nodes.items[0].drained);
    drain_result_free(result);
    return exit_code;
}

Test(drain, a_failure_belongs_to_one_drain)
{
    expect_number("an absent node", drain_once("absent"), EXIT_FAILS);
    expect_number("the next node", drain_once("a"), EXIT_HOLDS);
    expect_number("the whole run", report_exit_code(&run->report), EXIT_FAILS);
    expect_part("the finding", run->report.findings.items[0].message, "is not found");
    expect_number("the client's deadline", client->deadline, NEVER);
}

Test(drain, it_leaves_no_memory_and_no_watch_behind)
{
    enum {
        DRAINS = 20,
        SLACK = 32 * 1024 /* for libcurl's buffers, which come and go */
    };
    expect_number("the first", drain_once("a"), EXIT_HOLDS);
    size_t before = __sanitizer_get_current_allocated_bytes();
    for (int i = 0; i < DRAINS; i++)
        cr_assert_eq(drain_once("a"), EXIT_HOLDS);
    size_t after = __sanitizer_get_current_allocated_bytes();
    cr_expect(after < before + SLACK, "grew from %zu to %zu bytes", before, after);

    expect_number("requests", (int64_t)client->pending, 0);
    struct kube_reply watches =
        kube_fetch(scratch(), client, &(struct kube_request){.path = "/watches"});
    cr_expect(value_int(watches.body, "all", 0) > 0);
    expect_number("open watches", value_int(watches.body, "open", -1), 0);
}
