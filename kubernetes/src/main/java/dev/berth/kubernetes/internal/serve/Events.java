package dev.berth.kubernetes.internal.serve;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.ObjectReference;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes Events at a limited rate. While one waits, a later one of its kind takes its place. */
final class Events {
  private static final int PER_SECOND = 50;
  private static final int MAX_UNANSWERED = 4;
  private static final int MAX_WAITING = 100_000;
  private static final int MAX_MESSAGE = 1024;

  private record Kind(ObjectReference about, String reason) {}

  private record Note(String type, String message, Instant time) {}

  private final Books books;
  private final Outbox outbox;
  private final Map<Kind, Note> waiting = new LinkedHashMap<>();
  private long second;
  private int sentThisSecond;
  private int unanswered;
  private boolean failing;

  Events(Books books, Outbox outbox) {
    this.books = books;
    this.outbox = outbox;
  }

  static ObjectReference reference(
      String apiVersion,
      String kind,
      @Nullable String namespace,
      String name,
      @Nullable String uid) {
    return new ObjectReference(apiVersion, null, kind, name, namespace, null, uid);
  }

  void normal(ObjectReference about, String reason, String message) {
    add(new Kind(about, reason), new Note("Normal", message, books.now()));
  }

  void warning(ObjectReference about, String reason, String message) {
    add(new Kind(about, reason), new Note("Warning", message, books.now()));
  }

  private void add(Kind kind, Note note) {
    if (waiting.size() < MAX_WAITING) {
      waiting.put(kind, note);
    }
  }

  void sendDue() {
    if (books.now().getEpochSecond() != second) {
      second = books.now().getEpochSecond();
      sentThisSecond = 0;
    }
    Iterator<Map.Entry<Kind, Note>> next = waiting.entrySet().iterator();
    while (next.hasNext() && sentThisSecond < PER_SECOND && unanswered < MAX_UNANSWERED) {
      Map.Entry<Kind, Note> event = next.next();
      send(event.getKey(), event.getValue());
      next.remove();
    }
  }

  private void send(Kind kind, Note note) {
    sentThisSecond++;
    unanswered++;
    String namespace = requireNonNullElse(kind.about().getNamespace(), "default");
    String time = note.time().truncatedTo(ChronoUnit.SECONDS).toString();
    Map<String, Object> event = new LinkedHashMap<>();
    event.put("apiVersion", "v1");
    event.put("kind", "Event");
    event.put("metadata", Map.of("generateName", "berth-"));
    event.put("involvedObject", kind.about());
    event.put("type", note.type());
    event.put("reason", kind.reason());
    event.put("message", Ascii.truncate(Wording.plain(note.message()), MAX_MESSAGE, "..."));
    event.put("source", Map.of("component", "berth"));
    event.put("firstTimestamp", time);
    event.put("lastTimestamp", time);
    event.put("count", 1);
    outbox.send(
        kind.about().getName(),
        api -> api.call("POST", "api/v1/namespaces/" + namespace + "/events", Json.text(event)),
        answer -> {
          unanswered--;
          if (!answer.ok() && !failing) {
            Log.warn("cannot write Events: " + answer.problem());
          }
          failing = !answer.ok();
        });
  }
}
