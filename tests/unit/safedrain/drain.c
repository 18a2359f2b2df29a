/* drain_nodes as a function: called many times in one process, against a server of a few lines. */
#include "cmd/safedrain/safedrain.h"
#include "tests/unit/safedrain/fixtures.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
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
    {"/nodes/", 404, "{\"kind\": \"Status\", \"details\": {\"name\": \"absent\"}}"},
    {"/nodes?", 200, LIST(CORDONED_NODE)},
    {"/v1/pods?", 200, LIST(FINISHED_POD)},
    {"/selfsubjectaccessreviews", 201, "{\"status\": {\"allowed\": true}}"},
    {"", 200, LIST("")},
};

static struct {
    pid_t pid;
    struct {
        VEC(int);
    } watches; /* their sockets, which stay silent */
} server;

/* The watches that the client has not closed. */
static size_t count_open_watches(void)
{
    size_t count = 0;
    FOR_EACH (watch, &server.watches) {
        struct pollfd closed = {.fd = *watch, .events = POLLIN};
        if (poll(&closed, 1, 0) == 0)
            count++;
    }
    return count;
}

static void reply(int peer, int status, const char *body)
{
    dprintf(peer,
            "HTTP/1.1 %d -\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n"
            "Connection: close\r\n\r\n%s",
            status, strlen(body), body);
    /* Closing with a request's body unread would reset the connection. */
    char rest[4096];
    while (read(peer, rest, sizeof rest) > 0)
        continue;
    close(peer);
}

static void serve(int peer)
{
    char request[4096] = "";
    if (read(peer, request, sizeof request - 1) <= 0) {
        close(peer);
        return;
    }
    const char *line = text_before(scratch(), request, "\r");
    if (text_contains(line, "watch=")) {
        VEC_ADD(scratch(), &server.watches, peer);
        return;
    }
    if (text_contains(line, "/watches ")) {
        reply(peer, 200,
              text_format(scratch(), "{\"all\": %zu, \"open\": %zu}", server.watches.count,
                          count_open_watches()));
        return;
    }
    FOR_EACH_IN (route, routes) {
        if (text_contains(line, route->part)) {
            reply(peer, route->status, route->body);
            return;
        }
    }
}

/* Returns its URL. */
static const char *start_server(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(listener >= 0);
    cr_assert(bind(listener, (struct sockaddr *)&address, size) == 0);
    cr_assert(listen(listener, SOMAXCONN) == 0);
    cr_assert(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    server.pid = fork();
    cr_assert(server.pid >= 0);
    if (server.pid == 0) {
        signal(SIGPIPE, SIG_IGN);
        alarm(300); /* in case the test crashes */
        for (;;)
            serve(accept(listener, NULL, NULL));
    }
    close(listener);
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

static void tear_down(void)
{
    http_cleanup();
    kill(server.pid, SIGKILL);
    waitpid(server.pid, NULL, 0);
}

TestSuite(drain, .init = set_up, .fini = tear_down);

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

Test(drain, one_drains_failure_is_not_the_nexts)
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
        /* libcurl's buffers come and go. One drain's result is larger than this, 20 times over. */
        SLACK = 32 * 1024
    };
    expect_number("the first", drain_once("a"), EXIT_HOLDS);
    size_t before = __sanitizer_get_current_allocated_bytes();
    for (int i = 0; i < DRAINS; i++)
        expect_number("again", drain_once("a"), EXIT_HOLDS);
    size_t after = __sanitizer_get_current_allocated_bytes();
    cr_expect(after < before + SLACK, "grew from %zu to %zu bytes", before, after);

    expect_number("requests", (int64_t)client->pending, 0);
    struct kube_reply watches =
        kube_fetch(scratch(), client, &(struct kube_request){.path = "/watches"});
    cr_expect(value_int(watches.body, "all", 0) > 0);
    expect_number("open watches", value_int(watches.body, "open", -1), 0);
}
