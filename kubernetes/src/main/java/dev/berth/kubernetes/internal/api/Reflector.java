package dev.berth.kubernetes.internal.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.wire.Json;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Keeps up with one kind of object, by listing and then watching on a thread of its own. The
 * client's informers cannot tell a quiet watch from a dead one. Here the server ends each watch
 * after some seconds, so one that stays open is dead.
 */
public final class Reflector<T> implements AutoCloseable {
  /** A list in pages is read from etcd, never from a cache that may be behind. */
  private static final int PAGE = 500;

  private static final Duration WATCH = Duration.ofSeconds(15);
  private static final Duration OVERDUE = WATCH.plusSeconds(10);
  private static final Duration LIST = Duration.ofSeconds(40);
  private static final Duration RETRY = Duration.ofSeconds(1);
  private static final Duration LOOK_AGAIN = Duration.ofSeconds(5);

  /** Is called on the reflector's thread. */
  public interface Handler<T> {
    T read(JsonNode object);

    void changed(T object);

    void deleted(T lastState);

    /** Every object that exists has now been handed over. */
    default void listed() {}
  }

  private record Known<T>(String uid, T object) {}

  private final ClientApi api;
  private final List<String> paths;
  private final Handler<T> handler;
  private final Map<String, Known<T>> known = new HashMap<>();
  private final CountDownLatch firstTry = new CountDownLatch(1);
  private final Thread thread;
  private volatile String path;
  private String version = "";
  private volatile boolean listed;
  private volatile Api.Answer last = new Api.Answer(Api.NO_ANSWER, "not listed yet");

  /** Takes a path such as {@code api/v1/pods}. */
  public Reflector(ClientApi api, String path, Handler<T> handler) {
    this(api, List.of(path), handler);
  }

  /** Takes one kind's paths in several versions, and follows the first that the server has. */
  public Reflector(ClientApi api, List<String> paths, Handler<T> handler) {
    this.api = api;
    this.paths = paths;
    path = paths.get(0);
    this.handler = handler;
    thread = new Thread(this::run, "berth-watch-" + path);
    thread.setDaemon(true);
  }

  public void start() {
    thread.start();
  }

  /** Waits for the first list, and returns whether it succeeded. */
  public boolean awaitList() throws InterruptedException {
    firstTry.await();
    return listed;
  }

  /** Whether the cluster lacks the kind, or does not let us see it. */
  private boolean isUnavailable() {
    return last.status() == 403 || last.status() == 404;
  }

  /** Why it is not up to date, or empty text. */
  public String problem() {
    Api.Answer answer = last;
    return answer.ok() ? "" : "cannot watch " + path + ": " + answer.problem();
  }

  public boolean isAlive() {
    return thread.isAlive();
  }

  private void run() {
    try {
      while (!Thread.interrupted()) {
        long start = System.nanoTime();
        boolean lists = version.isEmpty();
        note(listOrWatch(lists));
        firstTry.countDown();
        if (!lists || !last.ok()) {
          Duration least = isUnavailable() ? LOOK_AGAIN : RETRY;
          TimeUnit.NANOSECONDS.sleep(least.toNanos() - (System.nanoTime() - start));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      firstTry.countDown();
    }
  }

  private Api.Answer listOrWatch(boolean lists) {
    try {
      Api.Answer answer = lists ? listFirstServed() : watch();
      if (!lists && answer.status() == 404) {
        // An upgrade may have replaced the version, and kept the objects.
        answer = listFirstServed();
      }
      if (answer.status() == 404) {
        removeAllBut(Set.of());
      }
      version = answer.refused() && answer.status() != 429 ? "" : version;
      return answer;
    } catch (JacksonException | IllegalArgumentException e) {
      // A stream that is cut short ends in half a line.
      return new Api.Answer(Api.NO_ANSWER, "an object cannot be read: " + e.getMessage());
    }
  }

  private void note(Api.Answer answer) {
    boolean news = answer.status() != last.status() || firstTry.getCount() > 0;
    last = answer;
    if (news && !answer.ok() && answer.status() != 404 && !thread.isInterrupted()) {
      Log.warn(problem());
    }
  }

  private Api.Answer listFirstServed() {
    for (int i = 0; ; i++) {
      path = paths.get(i);
      Api.Answer answer = list();
      if (answer.status() != 404 || i == paths.size() - 1) {
        return answer;
      }
    }
  }

  private Api.Answer list() {
    Set<String> seen = new HashSet<>();
    for (String next = ""; ; ) {
      String query = "?limit=" + PAGE + "&continue=" + URLEncoder.encode(next, UTF_8);
      Api.Answer answer = api.get(path + query, LIST);
      if (!answer.ok()) {
        return answer;
      }
      JsonNode page = Json.tree(answer.body());
      for (JsonNode item : page.path("items")) {
        // The items of built-in lists do not say what they are.
        ((ObjectNode) item)
            .put("apiVersion", page.path("apiVersion").asString(""))
            .put("kind", page.path("kind").asString("").replaceFirst("List$", ""));
        seen.add(keyOf(item));
        put(item);
      }
      next = page.at("/metadata/continue").asString("");
      if (next.isEmpty()) {
        removeAllBut(seen);
        version = page.at("/metadata/resourceVersion").asString("");
        handler.listed();
        listed = true;
        return new Api.Answer(answer.status(), "");
      }
    }
  }

  private Api.Answer watch() {
    String query =
        "?watch=true&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=%s"
            .formatted(WATCH.toSeconds(), URLEncoder.encode(version, UTF_8));
    return api.watch(
        path + query, OVERDUE, () -> note(new Api.Answer(200, "")), line -> take(Json.tree(line)));
  }

  private void take(JsonNode event) {
    JsonNode object = event.path("object");
    switch (event.path("type").asString("")) {
      case "ADDED", "MODIFIED" -> put(object);
      case "DELETED" -> {
        known.remove(keyOf(object));
        handler.deleted(read(object));
      }
      default -> {
        // A bookmark only has a version. An error has none, so all is listed again.
      }
    }
    version = object.at("/metadata/resourceVersion").asString("");
  }

  private void put(JsonNode object) {
    Known<T> now = new Known<>(object.at("/metadata/uid").asString(""), read(object));
    Known<T> before = known.put(keyOf(object), now);
    // After a gap in the watch, a new object may have an old one's name.
    if (before != null && !before.uid.equals(now.uid)) {
      handler.deleted(before.object);
    }
    handler.changed(now.object);
  }

  private T read(JsonNode object) {
    if (object.path("metadata") instanceof ObjectNode metadata) {
      metadata.remove("managedFields"); // Often half of an object.
    }
    return handler.read(object);
  }

  private void removeAllBut(Set<String> keys) {
    for (String key : Sets.difference(known.keySet(), keys).immutableCopy()) {
      handler.deleted(requireNonNull(known.remove(key)).object);
    }
  }

  private static String keyOf(JsonNode object) {
    JsonNode metadata = object.path("metadata");
    return metadata.path("namespace").asString("") + "/" + metadata.path("name").asString("");
  }

  @Override
  public void close() {
    thread.interrupt();
  }
}
