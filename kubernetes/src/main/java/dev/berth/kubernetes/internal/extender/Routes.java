package dev.berth.kubernetes.internal.extender;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.berth.kubernetes.internal.api.PodCalls;
import dev.berth.kubernetes.internal.report.Metrics;
import dev.berth.kubernetes.internal.session.SchedulingLoop;
import dev.berth.kubernetes.internal.status.StatusBoard;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.sync.Settings;
import dev.berth.kubernetes.internal.wire.BadRequest;
import dev.berth.kubernetes.internal.wire.BindRequest;
import dev.berth.kubernetes.internal.wire.ExtenderArgs;
import dev.berth.kubernetes.internal.wire.Json;
import dev.berth.kubernetes.internal.wire.Replies;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns an HTTP request into a call on the current session's loop. Thread-safe. */
public final class Routes {
  /** Enough for 5,000 whole Nodes. A small heap lowers it, because the reply repeats the body. */
  static final int MAX_BODY = (int) Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 8);

  private static final int MAX_BIND_BODY = 64 << 10;
  private static final String VERBS = "/extender/";
  private static final String NOT_LEADING = "Berth is catching up, or is not the leader";

  /** What to send back. */
  @SuppressWarnings("ArrayRecordComponent") // Handed on once, and never compared.
  public record Response(int status, String contentType, byte[] body) {
    static Response json(byte[] body) {
      return new Response(200, "application/json", body);
    }

    static Response jsonOf(Map<String, Object> view) {
      return json(Json.text(view).getBytes(UTF_8));
    }

    static Response html(String page) {
      return new Response(200, "text/html; charset=utf-8", page.getBytes(UTF_8));
    }

    static Response text(int status, String line) {
      return new Response(status, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
    }
  }

  private final Supplier<@Nullable SchedulingLoop> currentLoop;
  private final Supplier<String> notReady;
  private final BooleanSupplier alive;
  private final Settings settings;
  private final Metrics metrics;
  private final StatusBoard board = new StatusBoard();

  public Routes(
      Supplier<@Nullable SchedulingLoop> currentLoop,
      Supplier<String> notReady,
      BooleanSupplier alive,
      Settings settings,
      Metrics metrics) {
    this.currentLoop = currentLoop;
    this.notReady = notReady;
    this.alive = alive;
    this.settings = settings;
    this.metrics = metrics;
  }

  public Response handle(String method, URI target, InputStream body) throws IOException {
    String path = requireNonNullElse(target.getPath(), "");
    try {
      return path.startsWith(VERBS)
          ? verb(method, path.substring(VERBS.length()), body)
          : page(method, path, target);
    } catch (BadRequest e) {
      metrics.refusedRequest();
      return Response.text(e.status(), requireNonNull(e.getMessage()));
    } catch (RuntimeException e) {
      metrics.fault("answering a request", e);
      return Response.text(500, "Berth failed; see its log");
    }
  }

  private Response verb(String method, String verb, InputStream body) throws IOException {
    List<String> verbs =
        settings.stateless()
            ? List.of("filter", "prioritize")
            : List.of("filter", "prioritize", "preempt", "bind");
    if (!verbs.contains(verb)) {
      throw new BadRequest(404, "no such verb; use one of " + verbs);
    }
    expect("POST", method);
    long start = System.nanoTime();
    byte[] request = read(body, verb.equals("bind") ? MAX_BIND_BODY : MAX_BODY);
    byte[] reply =
        switch (verb) {
          case "filter" -> filter(ExtenderArgs.read(request));
          case "prioritize" -> prioritize(ExtenderArgs.read(request));
          case "bind" -> bind(BindRequest.read(request));
          default -> Replies.veto(request);
        };
    metrics.answered(verb, System.nanoTime() - start);
    return Response.json(reply);
  }

  private static byte[] read(InputStream body, int limit) throws IOException {
    byte[] bytes = body.readNBytes(limit);
    if (body.read() >= 0) {
      throw new BadRequest(
          413, "the body is over " + limit + " bytes; if it holds Nodes, set nodeCacheCapable");
    }
    return bytes;
  }

  private byte[] filter(ExtenderArgs args) {
    SchedulingLoop loop = currentLoop.get();
    if (loop == null) {
      return Replies.error(NOT_LEADING); // kube-scheduler retries an error by itself.
    }
    return settings.stateless()
        ? new StatelessVerbs(loop).filter(args)
        : new FilterVerb(loop).filter(args);
  }

  private byte[] prioritize(ExtenderArgs args) {
    SchedulingLoop loop = currentLoop.get();
    if (loop == null) {
      return Replies.scores(Map.of());
    }
    return settings.stateless()
        ? new StatelessVerbs(loop).prioritize(args)
        : new FilterVerb(loop).prioritize(args);
  }

  private byte[] bind(BindRequest request) {
    SchedulingLoop loop = currentLoop.get();
    if (loop == null) {
      return Replies.error(NOT_LEADING);
    }
    PodCalls pod = new PodCalls(request.namespace(), request.name(), request.uid());
    return Replies.error(loop.bind(pod, request.node()));
  }

  private Response page(String method, String path, URI target) {
    String encoded = requireNonNullElse(target.getRawQuery(), "");
    Supplier<Response> page =
        switch (path) {
          case "/healthz" -> () -> check(alive.getAsBoolean() ? "" : "Berth has stopped");
          case "/readyz" -> () -> check(notReady.get());
          case "/metrics" -> this::scrape;
          case "/explain" -> () -> explain(requireNonNullElse(target.getQuery(), ""));
          case "/queues" -> () -> ifLeading(state -> Response.jsonOf(board.queues(state, encoded)));
          case "/jobs" -> () -> ifLeading(state -> Response.jsonOf(board.jobs(state, encoded)));
          case "/" -> () -> ifLeading(state -> Response.html(board.page(state, encoded)));
          case "/demand" -> () -> view(StatusViews::demand);
          case "/audit" -> () -> view(StatusViews::audit);
          default ->
              throw new BadRequest(
                  404,
                  "no such path; use /, /extender/VERB, /healthz, /readyz, /metrics, /queues, /jobs, /explain, /demand or /audit");
        };
    expect("GET", method.equals("HEAD") ? "GET" : method);
    return page.get();
  }

  private static Response check(String problem) {
    return problem.isEmpty() ? Response.text(200, "ok") : Response.text(503, problem);
  }

  private Response scrape() {
    SchedulingLoop loop = currentLoop.get();
    Runnable measure = loop == null ? () -> {} : () -> new StatusViews(loop.state()).measure();
    return new Response(200, Metrics.CONTENT_TYPE, metrics.scrape(measure));
  }

  private Response explain(String query) {
    if (!query.matches("pod=[^/&]+/[^/&]+")) {
      throw new BadRequest("name the pod, as in /explain?pod=NAMESPACE/NAME");
    }
    return view(views -> views.explain(query.substring("pod=".length())));
  }

  private Response view(Function<StatusViews, Map<String, Object>> view) {
    return ifLeading(
        state -> Response.jsonOf(state.locked(() -> view.apply(new StatusViews(state)))));
  }

  private Response ifLeading(Function<SessionState, Response> answer) {
    SchedulingLoop loop = currentLoop.get();
    return loop == null ? Response.text(503, NOT_LEADING) : answer.apply(loop.state());
  }

  private static void expect(String allowed, String method) {
    if (!allowed.equals(method)) {
      throw new BadRequest(405, "this path takes only " + allowed);
    }
  }
}
