/* The page is at /?token=TOKEN, and all else under /TOKEN/. There is no cookie, since a browser
 * would send that to every other port of the machine too. */
#include "hook/base/clock.h"
#include "hook/base/log.h"
#include "hook/watch/page_files.h"
#include "hook/watch/viewer.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { TOKEN_LENGTH = 32, FINAL_FRAME = 0x80, OPCODE = 0x0f };

typedef struct server {
  const tug_watch_options *options;
  char token[TOKEN_LENGTH + 1];
  tug_source stored;
  _Atomic int viewers;
  tug_error trouble; /* civetweb's first complaint, while it starts */
  _Atomic bool started;
} server;

static server *server_of(const struct mg_connection *connection) {
  return mg_get_user_data(mg_get_context(connection));
}

/* It takes the same time wherever they differ. */
static bool starts_with_token(const server *self, const char *text) {
  unsigned differences = strnlen(text, TOKEN_LENGTH) < TOKEN_LENGTH;
  if (differences)
    return false;
  for (int i = 0; i < TOKEN_LENGTH; i++)
    differences |= (unsigned char)(text[i] ^ self->token[i]);
  return !differences;
}

/* With any port, since a tunnel may change it. Any other name could be made to lead here. */
static bool is_loopback(const char *host) {
  static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
  for (size_t i = 0; host && i < sizeof names / sizeof *names; i++) {
    size_t length = strlen(names[i]);
    if (strncmp(host, names[i], length) != 0)
      continue;
    const char *port = host + length;
    return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
  }
  return false;
}

/* The name of the file that is asked for, or NULL with a refusal. */
static const char *admit(const struct mg_connection *connection, const char **refusal) {
  const server *self = server_of(connection);
  const struct mg_request_info *request = mg_get_request_info(connection);
  const char *host = mg_get_header(connection, "Host"), *path = request->local_uri;
  const char *origin = mg_get_header(connection, "Origin"), *query = request->query_string;
  *refusal = "Only this machine's loopback address is served; use an ssh tunnel.\n";
  if (!is_loopback(host))
    return NULL;
  *refusal = "Requests from other sites are refused.\n";
  if (origin && (strncmp(origin, "http://", 7) != 0 || strcmp(origin + 7, host) != 0))
    return NULL;
  *refusal = "Open the whole address that mdtug watch printed, with its token.\n";
  if (!path || *path != '/')
    return NULL;
  if (!path[1] && query && strncmp(query, "token=", 6) == 0 && starts_with_token(self, query + 6))
    return query[6 + TOKEN_LENGTH] ? NULL : "index.html";
  return starts_with_token(self, path + 1) && path[1 + TOKEN_LENGTH] == '/'
             ? path + 2 + TOKEN_LENGTH
             : NULL;
}

static int respond(struct mg_connection *connection, int code, const char *type, const char *text) {
  mg_printf(connection,
            "HTTP/1.1 %d %s\r\nContent-Type: %s; charset=utf-8\r\nContent-Length: %zu\r\n"
            "Cache-Control: no-store\r\nReferrer-Policy: no-referrer\r\nConnection: close\r\n"
            "X-Content-Type-Options: nosniff\r\nContent-Security-Policy: default-src 'none'; "
            "script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
            "base-uri 'self'; form-action 'none'; frame-ancestors 'none'\r\n\r\n",
            code, mg_get_response_code_text(connection, code), type, strlen(text));
  mg_write(connection, text, strlen(text));
  return code;
}

static int serve_file(struct mg_connection *connection, const tug_page_file *file) {
  const char *suffix = strrchr(file->name, '.'), *mark = strstr(file->text, "{{token}}");
  const char *type = !strcmp(suffix, ".html")  ? "text/html"
                     : !strcmp(suffix, ".css") ? "text/css"
                                               : "text/javascript";
  char *filled = NULL;
  if (mark && asprintf(&filled, "%.*s%s%s", (int)(mark - file->text), file->text,
                       server_of(connection)->token, mark + strlen("{{token}}")) < 0)
    return respond(connection, 500, "text/plain", "Out of memory.\n");
  int code = respond(connection, 200, type, mark ? filled : file->text);
  free(filled);
  return code;
}

/* Every request comes here first. Only an admitted WebSocket is left to civetweb. */
static int begin_request(struct mg_connection *connection) {
  const char *refusal, *name = admit(connection, &refusal);
  if (!name)
    return respond(connection, 403, "text/plain", refusal);
  if (strcmp(mg_get_request_info(connection)->request_method, "GET") != 0)
    return respond(connection, 405, "text/plain", "Only GET is served.\n");
  if (strcmp(name, "socket") == 0 && mg_get_header(connection, "Upgrade"))
    return 0;
  for (const tug_page_file *file = tug_page_files; file->name; file++)
    if (strcmp(file->name, name) == 0)
      return serve_file(connection, file);
  return respond(connection, 404, "text/plain", "There is no such file.\n");
}

/* One too many is told so over the socket, since a page cannot see why a handshake failed. */
static void begin_viewer(struct mg_connection *connection, void *argument) {
  static const char FULL[] = "{\"type\": \"full\"}";
  server *self = argument;
  tug_viewer *viewer = ++self->viewers > TUG_MOST_VIEWERS
                           ? NULL
                           : tug_viewer_create(connection, self->options,
                                               self->stored.sequence ? &self->stored : NULL);
  mg_set_user_connection_data(connection, viewer);
  if (viewer)
    return;
  self->viewers--;
  mg_websocket_write(connection, MG_WEBSOCKET_OPCODE_TEXT, FULL, strlen(FULL));
  mg_websocket_write(connection, MG_WEBSOCKET_OPCODE_CONNECTION_CLOSE, "", 0);
}

// NOLINTNEXTLINE(readability-non-const-parameter): civetweb sets the type
static int take_data(struct mg_connection *connection, int flags, char *bytes, size_t length,
                     void *argument) {
  (void)argument;
  tug_viewer *viewer = mg_get_user_connection_data(connection);
  return viewer && (flags & (FINAL_FRAME | OPCODE)) == (FINAL_FRAME | MG_WEBSOCKET_OPCODE_TEXT) &&
         tug_viewer_take_request(viewer, bytes, length);
}

static void end_viewer(const struct mg_connection *connection, void *argument) {
  tug_viewer *viewer = mg_get_user_connection_data(connection);
  tug_viewer_destroy(viewer);
  mg_set_user_connection_data(connection, NULL);
  ((server *)argument)->viewers -= viewer != NULL;
}

static int take_complaint(const struct mg_connection *connection, const char *message) {
  server *self = server_of(connection);
  if (!self->started && !self->trouble.message[0])
    tug_error_format(&self->trouble, "%s", message);
  return 1;
}

static struct mg_context *listen_at(server *self, int port) {
  static const struct mg_callbacks callbacks = {.begin_request = begin_request,
                                                .log_message = take_complaint};
  char address[32];
  snprintf(address, sizeof address, "127.0.0.1:%d", port);
  const char *settings[] = {"listening_ports",
                            address,
                            "num_threads",
                            "24", /* 8 are viewers' */
                            "max_request_size",
                            "16384",
                            "request_timeout_ms",
                            "5000",
                            "websocket_timeout_ms",
                            "2000",
                            "enable_websocket_ping_pong",
                            "yes",
                            "tcp_nodelay",
                            "1",
                            NULL};
  self->trouble.message[0] = 0;
  return mg_start(&callbacks, self, settings);
}

static tug_status make_token(server *self, tug_error *error) {
  unsigned char bytes[TOKEN_LENGTH / 2];
  if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "no random numbers: %s", strerror(errno));
  for (size_t i = 0; i < sizeof bytes; i++)
    snprintf(&self->token[2 * i], 3, "%02x", bytes[i]);
  return TUG_OK;
}

static tug_status serve(server *self, const _Atomic bool *interrupted, tug_error *error) {
  int port = self->options->port;
  TUG_TRY(make_token(self, error));
  if (!(mg_init_library(MG_FEATURES_WEBSOCKET) & MG_FEATURES_WEBSOCKET))
    return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE, "this civetweb was built without WebSockets");
  struct mg_context *context = listen_at(self, port < 0 ? TUG_WATCH_PORT : port);
  if (!context && port < 0)
    context = listen_at(self, 0);
  if (!context)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "%s; --port gives another", self->trouble.message);
  self->started = true;
  char path[TOKEN_LENGTH + 16], host[256] = "";
  snprintf(path, sizeof path, "/%s/socket", self->token);
  mg_set_websocket_handler(context, path, NULL, begin_viewer, take_data, end_viewer, self);
  struct mg_server_port bound = {0};
  mg_get_server_ports(context, 1, &bound);
  gethostname(host, sizeof host - 1);
  printf("http://127.0.0.1:%d/?token=%s\n", bound.port, self->token);
  fflush(stdout);
  tug_note("open that address. From another machine, first: ssh -L %d:127.0.0.1:%d %s", bound.port,
           bound.port, host);
  while (!*interrupted)
    tug_sleep(0.05);
  mg_stop(context);
  return TUG_OK;
}

tug_status tug_watch(const tug_watch_options *options, const _Atomic bool *interrupted,
                     tug_error *error) {
  server self = {.options = options};
  bool stored = options->frames.path_count;
  signal(SIGCHLD, SIG_IGN); /* bare sidecars are not waited for */
  tug_source_start(&self.stored, stored ? options->frames.paths[0] : "", options);
  tug_status status = stored ? tug_source_open_stored(&self.stored, error) : TUG_OK;
  if (status == TUG_OK)
    status = serve(&self, interrupted, error);
  tug_source_end(&self.stored);
  return status;
}
